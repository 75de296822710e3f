/* Damaged input is refused, is never read out of bounds, and never reaches a driver. */
#include "compress.h"
#include "container.h"
#include "image.h"
#include "index_write.h"
#include "pack.h"
#include "unit.h"

#include <glob.h>
#include <stdlib.h>

static kiln_status verify(void *context, const kiln_pack_header *header) {
    (void)context;
    kiln_view *view;
    KILN_TRY(kiln_view_open(header, header->size, &view));
    kiln_status status = kiln_view_check_index(view);
    if (status == KILN_OK)
        status = kiln_view_verify(view);
    kiln_view_close(view);
    return status;
}

static kiln_view *view_of(span pack) {
    kiln_view *view;
    assert_int_equal(pack_open_view(pack.data, pack.size, &view), KILN_OK);
    return view;
}

/* A driver that holds each image that it is given against the sound pack's. */
static VEC(span) sound_images;
static int loads;

static kiln_status load_and_compare(kiln_device *device, kiln_module *loaded, size_t size) {
    bool known = false;
    EACH(i, sound_images)
        known = known || span_equal(sound_images.at[i], (span){loaded->image, size});
    assert_true(known);
    loaded->handle = device;
    loads++;
    return KILN_OK;
}

static void unload(kiln_module *loaded) {
    (void)loaded;
}

static kiln_status find(kiln_device *device, kiln_module *loaded, const char *symbol, void **out) {
    (void)loaded;
    *out = device;
    return *symbol ? KILN_OK : KILN_ERROR_NOT_FOUND;
}

/* Does what a program does, which checks less than `kiln verify`: only what it is about to use. */
static kiln_status preload_everywhere(const char *bytes, size_t size) {
    static const char *const names[] = {"sm_80", "sm_86", "sm_90", "gfx90a", "host"};
    static const kiln_driver driver = {
        .load = load_and_compare, .unload = unload, .function = find};
    static kiln_device devices[COUNT_OF(names)];
    kiln_library linked = {.bytes = bytes, .size = size};
    kiln_pack *pack;
    kiln_status worst = KILN_OK;
    KILN_TRY(kiln_library_pack(&linked, &pack));
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        devices[i] = (kiln_device){.driver = &driver, .slot = i};
        kiln_target_parse(names[i], &devices[i].platform.target);
        kiln_status status = kiln_pack_preload(&devices[i], pack);
        worst = status == KILN_OK || status == KILN_ERROR_NO_IMAGE ? worst : status;
    }
    kiln_library_unload(&linked);
    return worst;
}

/* In a block of exactly its size, so that the sanitizer sees any overrun. */
static kiln_status verify_copy(const char *bytes, size_t size) {
    char *copy = malloc(size ? size : 1);
    kiln_status status = kiln_container_walk(memcpy(copy, bytes, size), size, verify, NULL);
    kiln_status loading = preload_everywhere(copy, size);
    assert_true(status != KILN_OK || loading == KILN_OK);
    free(copy);
    return status;
}

/* `values` is how many of the 255 other values each byte takes. */
static void damage_everywhere(span pack, int values) {
    kiln_view *view = view_of(pack);
    char *bytes = span_str(pack);
    sound_images.count = 0;
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        void *decoded;
        size_t size = kiln_view_image(view, i)->size;
        assert_int_equal(kiln_view_decode(view, i, &decoded), KILN_OK);
        PUSH(sound_images, (span){span_str((span){decoded, size}), size});
        free(decoded);
    }
    loads = 0;
    assert_int_equal(verify_copy(bytes, pack.size), KILN_OK);
    assert_true(loads >= 3);
    assert_int_not_equal(verify_copy(bytes, pack.size + 1), KILN_OK);
    for (size_t i = 0; i < pack.size; i++) {
        assert_int_not_equal(verify_copy(bytes, i), KILN_OK);
        for (int n = 0, first = (int)random_below(255); n < values; n++) {
            bytes[i] = (char)(pack.data[i] + 1 + (first + n) % 255);
            assert_int_not_equal(verify_copy(bytes, pack.size), KILN_OK);
        }
        bytes[i] = pack.data[i];
    }
}

TEST(the_released_formats_refuse_every_truncation_and_a_change_to_any_byte) {
    glob_t found;
    assert_int_equal(kiln_enable_smallest(), KILN_OK);
    assert_int_equal(glob("tests/data/format-[12]*.kiln", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        damage_everywhere(test_data(path_base(found.gl_pathv[i])), 1);
    globfree(&found);
}

/* Two images, the second coded against the first, with a row in each of the rarer tables. */
static span small_pack(void) {
    static kiln_rule_record rule = {0, 16};
    static const launch_traits traits = {
        {.scratch_bytes = 64, .scratch_align = 16}, "s", "a", {&rule, 1}};
    static uint64_t shape[] = {512};
    module only = {.source = "k.ptx", .name = "k"};
    library lib = {.name = "small", .abi = ""};
    pieces pack = {0};
    buffer bytes = {0};
    for (int i = 0; i < 2; i++) {
        image *next = NEW(image);
        assert_true(
            image_parse("k.ptx",
                        str_span(str_format(".version 8.0 .target sm_%d .entry k(.param .u64 p) { "
                                            "ret; ret; ret; ret; ret; ret; ret; }",
                                            80 + 10 * i)),
                        next));
        next->kernels.at[0].traits = &traits;
        PUSH(only.images, next);
    }
    PUSH(only.variants, (module_variant){"N=1", 0});
    PUSH(lib.modules, &only);
    PUSH(lib.tuned, (tuned_choice){"k", "N=1", "GPU", "sm_90", {shape, 1}});
    assert_true(library_resolve(&lib) &&
                library_compress(&lib, &(compress_options){.level = COMPRESS_DEFAULT}) &&
                library_write_pack(&lib, &pack));
    EACH(i, pack)
        buf_add(&bytes, pack.at[i].data, pack.at[i].size);
    for (kiln_table table = KILN_TABLE_TRAITS; table < KILN_TABLE_NOTES; table++)
        assert_int_not_equal(kiln_view_count(view_of(buf_span(&bytes)), table), 0);
    return buf_span(&bytes);
}

TEST(a_small_pack_refuses_changes_to_every_byte) {
    damage_everywhere(small_pack(), 16);
}

static char random_byte(void) {
    return (char)(random_below(2) ? random_below(256) : random_below(8));
}

/* One byte of the header or the stored index is changed, under checksums that are right. */
static span with_wrong_byte(span pack) {
    kiln_pack_header *header = (void *)span_str(pack);
    uint32_t end = header->index_end;
    ((char *)header)[16 + random_below(end - 16)] = random_byte();
    header->index_hash = kiln_hash_bytes(header + 1, end - sizeof *header);
    header->header_hash = kiln_hash_bytes(header, offsetof(kiln_pack_header, header_hash));
    return (span){(const char *)header, pack.size};
}

/* The same for one byte of a table, before it is compressed. */
static span with_wrong_record(kiln_view *view) {
    buffer tables[KILN_TABLE_COUNT] = {{0}}, pack = {0};
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++)
        buf_add(&tables[table], view->tables[table], view->counts[table] * kiln_record_size(table));
    buffer *chosen = &tables[random_below(KILN_TABLE_COUNT)];
    if (chosen->size)
        chosen->data[random_below(chosen->size)] = random_byte();
    kiln_pack_header header = *kiln_view_header(view);
    const kiln_block_record *block = kiln_view_block(view, 0);
    header.level = COMPRESS_FAST;
    assert_true(index_write(header, tables, (span){0}, block->stored_size, &pack));
    buf_add(&pack, view->bytes + block->offset, block->stored_size);
    buf_align(&pack, KILN_PACK_ALIGN);
    return buf_span(&pack);
}

static bool use_if_accepted(span pack) {
    kiln_view *view;
    if (kiln_view_open(pack.data, pack.size, &view) != KILN_OK)
        return false;
    bool accepted = kiln_view_check_index(view) == KILN_OK;
    if (accepted) {
        kiln_platform platform = {.target.number = 86, .driver = 13000};
        library lib = {0};
        uint32_t index;
        kiln_select_all(view, &platform);
        kiln_view_find(view, KILN_TABLE_KERNEL_NAMES, "fill", &index);
        kiln_view_verify(view);
        library_add_pack(&lib, view, "test");
    }
    kiln_view_close(view);
    return accepted;
}

/* Checksums stop accidents. A wrong index under right checksums must be safe all the same. */
TEST(a_resealed_index_is_refused_or_safe) {
    enum { ROUNDS = 2000 };
    span old = test_data("format-1.kiln"), small = small_pack();
    kiln_view *view = view_of(small);
    int accepted[3] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        mem_scope *scope = mem_scope_begin();
        accepted[0] += use_if_accepted(with_wrong_byte(old));
        accepted[1] += use_if_accepted(with_wrong_byte(small));
        accepted[2] += use_if_accepted(with_wrong_record(view));
        mem_scope_end(scope);
    }
    for (size_t i = 0; i < COUNT_OF(accepted); i++)
        assert_in_range(accepted[i], ROUNDS / 10, ROUNDS - ROUNDS / 10);
}

TEST(mutated_images_are_refused_or_read) {
    kiln_view *view = view_of(test_data("format-1.kiln"));
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        void *bytes;
        image parsed;
        int refused = 0;
        assert_int_equal(kiln_view_decode(view, i, &bytes), KILN_OK);
        span original = {bytes, kiln_view_image(view, i)->size};
        assert_true(image_parse("test", original, &parsed) && parsed.kernels.count == 1 &&
                    parsed.globals.count == 1);
        for (int round = 0; round < 1500; round++)
            refused += !image_parse("test", mutated(original), &parsed);
        assert_in_range(refused, 100, 1499);
        free(bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_released_formats_refuse_every_truncation_and_a_change_to_any_byte),
        cmocka_unit_test(a_small_pack_refuses_changes_to_every_byte),
        cmocka_unit_test(a_resealed_index_is_refused_or_safe),
        cmocka_unit_test(mutated_images_are_refused_or_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
