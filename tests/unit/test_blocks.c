/* Any bytes come back from every level, however they are grouped into blocks. */
#include "blocks.h"
#include "opaque.h"
#include "streams/sass_streams.h"
#include "unit.h"

#include <elf.h>
#include <stdlib.h>

static bool read_span(const opaque_image *given, void *out) {
    memcpy(out, given->source, given->size);
    return true;
}

static void add_module(opaque_library *lib) {
    PUSH(lib->modules, (opaque_module){.name = str_format("m%zu", lib->modules.count)});
}

static void add_image(opaque_library *lib, const char *target, span bytes) {
    PUSH(lib->modules.at[lib->modules.count - 1].images,
         (opaque_image){.target = target, .size = bytes.size, .source = bytes.data});
}

static kiln_view *view_of(pieces pack) {
    buffer bytes = {0};
    kiln_view *view;
    EACH(i, pack)
        buf_add(&bytes, pack.at[i].data, pack.at[i].size);
    assert_int_equal(pack_open_view(bytes.data, bytes.size, &view), KILN_OK);
    return view;
}

/* Checks each image on its own, as a program gets it, and all of them together. */
static kiln_view *round_trip(opaque_library *lib, compression level) {
    pieces pack;
    lib->name = "test";
    lib->read = read_span;
    lib->level = level;
    assert_true(opaque_write_pack(lib, &pack, NULL));
    kiln_view *view = view_of(pack);
    assert_int_equal(kiln_view_verify(view), KILN_OK);
    EACH(m, lib->modules) {
        kiln_range images = kiln_view_module(view, m)->images;
        assert_int_equal(images.count, lib->modules.at[m].images.count);
        for (uint32_t i = 0; i < images.count; i++) {
            const opaque_image *given = &lib->modules.at[m].images.at[i];
            const kiln_image_record *record = kiln_view_image(view, images.first + i);
            void *bytes;
            assert_int_equal(kiln_view_decode(view, images.first + i, &bytes), KILN_OK);
            assert_true(
                span_equal((span){bytes, record->size}, (span){given->source, given->size}));
            assert_string_equal(kiln_view_string(view, record->target), given->target);
            free(bytes);
        }
    }
    return view;
}

/* `variety` is how many different values a byte takes. */
static span random_bytes(size_t size, uint32_t variety) {
    char *bytes = mem_alloc(size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(random_below(variety) * 255 / (variety > 1 ? variety - 1 : 1));
    return (span){bytes, size};
}

/* An ELF file with this code, in two sections, for sm_80 or gfx90a. */
static span elf_around(span code, uint16_t machine, size_t first_section) {
    enum { SM_80 = 80, GFX90A = 0x3f };
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                         .e_machine = machine,
                         .e_flags = machine == EM_CUDA ? SM_80 : GFX90A,
                         .e_shoff = sizeof header + code.size,
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = 3};
    Elf64_Shdr sections[3] = {{0}};
    for (size_t i = 1; i < 3; i++)
        sections[i] = (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                   .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                   .sh_offset = sizeof header + (i == 1 ? 0 : first_section),
                                   .sh_size = i == 1 ? first_section : code.size - first_section};
    buffer file = {0};
    buf_add(&file, &header, sizeof header);
    buf_add(&file, code.data, code.size);
    buf_add(&file, sections, sizeof sections);
    return buf_span(&file);
}

static uint32_t codec_of(kiln_view *view, uint32_t index) {
    return kiln_view_block(view,
                           kiln_view_member(view, kiln_view_image(view, index)->member)->block)
        ->codec;
}

TEST(random_instructions_take_the_transform_and_come_back) {
    static const uint32_t varieties[] = {1, 2, 3, 256};
    opaque_library lib = {0};
    for (size_t v = 0; v < COUNT_OF(varieties); v++) {
        add_module(&lib);
        add_image(&lib, "sm_80", elf_around(random_bytes(16 * 3000, varieties[v]), EM_CUDA, 160));
        add_image(&lib, "gfx90a", elf_around(random_bytes(4 * 3001, varieties[v]), EM_AMDGPU, 36));
    }
    /* More shapes than two bytes can number. */
    add_image(&lib, "sm_86", elf_around(random_bytes(16 * 9000, 256), EM_CUDA, 16));
    kiln_view *view = round_trip(&lib, COMPRESS_DEFAULT);
    assert_int_equal(kiln_view_count(view, KILN_TABLE_BLOCKS), 2);
    for (uint32_t b = 0; b < 2; b++) {
        const kiln_block_record *block = kiln_view_block(view, b);
        assert_int_equal(block->codec, KILN_CODEC_STREAMS);
        assert_int_equal(view->bytes[block->offset], b ? KILN_TRANSFORM_AMD : KILN_TRANSFORM_SASS);
    }
}

TEST(code_of_several_slices_comes_back) {
    enum { BYTES = KILN_SASS_BYTES * (KILN_SASS_SLICE_INSTRUCTIONS + 100), PERIOD = 16 * 37 };
    span loop = random_bytes(PERIOD, 256);
    char *code = mem_alloc(BYTES);
    for (size_t i = 0; i < BYTES; i++)
        code[i] = (char)(i % 9973 ? (size_t)loop.data[i % PERIOD] : i);
    opaque_library lib = {0};
    add_module(&lib);
    add_image(&lib, "sm_80", elf_around((span){code, BYTES}, EM_CUDA, 16 * 500));
    add_image(&lib, "gfx90a", elf_around((span){code, BYTES}, EM_AMDGPU, 16 * 500));
    kiln_view *view = round_trip(&lib, COMPRESS_DEFAULT);
    assert_true(codec_of(view, 0) == KILN_CODEC_STREAMS && codec_of(view, 1) == KILN_CODEC_STREAMS);
}

TEST(only_the_image_that_a_transform_refuses_falls_back_to_zstd) {
    opaque_library lib = {0};
    for (size_t m = 0; m < 4; m++) {
        add_module(&lib);
        size_t first_section = m == 2 ? 24 : 32; /* 24 bytes are no whole instructions */
        add_image(&lib, "sm_80", elf_around(random_bytes(1600, 3), EM_CUDA, first_section));
    }
    kiln_view *view = round_trip(&lib, COMPRESS_DEFAULT);
    for (uint32_t i = 0; i < 4; i++)
        assert_int_equal(codec_of(view, i), i == 2 ? KILN_CODEC_ZSTD : KILN_CODEC_STREAMS);
}

TEST(odd_images_come_back_from_every_level) {
    span cubin = test_data("cuda11.sm_80.cubin"), ptx = test_data("sample.ptx");
    opaque_library lib = {0};
    add_module(&lib); /* an empty one */
    add_module(&lib);
    add_image(&lib, "sm_52", test_data("cuda11.sm_52.cubin"));
    add_image(&lib, "sm_80", cubin);
    add_image(&lib, "sm_80", ptx); /* not what its target says */
    add_image(&lib, "sm_90", (span){"", 0});
    add_image(&lib, "lto_90", random_bytes(500, 256));
    add_image(&lib, "compute_80", str_span(".version 8.0\n\x10\x11 r%r00001 \xff no newline"));
    for (int round = 0; round < 12; round++) {
        add_module(&lib);
        add_image(&lib, "sm_80", mutated(cubin));
        add_image(&lib, "compute_80", mutated(ptx));
    }
    for (compression level = COMPRESS_NONE; level <= COMPRESS_EXTREME; level++) {
        kiln_view *view = round_trip(&lib, level);
        assert_true(kiln_view_image(view, 4)->flags & KILN_IMAGE_FOREIGN);
    }
}

TEST(equal_images_and_notes_are_stored_once) {
    span bytes = random_bytes(5000, 256), note = random_bytes(2000, 256);
    opaque_library lib = {.note = str_span("whole")};
    for (size_t m = 0; m < 50; m++) {
        add_module(&lib);
        add_image(&lib, m % 2 ? "sm_80" : "sm_90", bytes);
        lib.modules.at[m].images.at[0].note = note;
    }
    kiln_view *view = round_trip(&lib, COMPRESS_NONE);
    assert_int_equal(kiln_view_count(view, KILN_TABLE_MEMBERS), 1);
    assert_in_range(view->size, 7000, 10000);
    kiln_range found = kiln_view_image(view, 49)->note;
    assert_true(span_equal((span){kiln_view_note(view, found), found.count}, note));
    assert_true(span_is((span){kiln_view_note(view, view->note), view->note.count}, "whole"));
}

/* ---- Planning, which needs sizes and hashes but no bytes ---- */

static library library_of_sizes(size_t modules, uint32_t least, uint32_t spread) {
    static const char *const targets[] = {"sm_75",  "sm_80",  "sm_86",      "sm_89", "sm_90",
                                          "sm_100", "sm_120", "compute_80", "gfx90a"};
    library lib = {0};
    for (size_t m = 0; m < modules; m++) {
        module *next = NEW(module);
        next->name = str_format("m%03zu", m);
        uint32_t size = least << random_below(spread);
        for (size_t t = 0; t < COUNT_OF(targets); t++) {
            image *added = NEW(image);
            kiln_target_parse(targets[t], &added->target);
            added->record = (kiln_image_record){
                .size = size, .content_hash = kiln_hash_bytes(&added, sizeof(void *))};
            PUSH(next->images, added);
        }
        PUSH(lib.modules, next);
    }
    library_number_images(&lib);
    return lib;
}

TEST(a_block_keeps_the_stated_bound) {
    static const uint64_t bounds[] = {[COMPRESS_DEFAULT] = 48 << 20,
                                      [COMPRESS_SMALLEST] = 16 << 20,
                                      [COMPRESS_EXTREME] = 16 << 20};
    library lib = library_of_sizes(200, 4096, 15);
    for (compression level = COMPRESS_DEFAULT; level <= COMPRESS_EXTREME; level++) {
        block_plan plan = blocks_plan(&lib, (target_groups){0}, level_settings_of(level));
        size_t images = 0, across_modules = 0;
        EACH(b, plan.blocks) {
            image_list list = plan.blocks.at[b].images;
            bool one_module = list.at[0]->module == list.at[list.count - 1]->module;
            assert_true(plan.blocks.at[b].bytes <= bounds[level] ||
                        (one_module && list.count <= 4));
            images += list.count;
            across_modules += !one_module;
        }
        assert_int_equal(images, 200 * 9);
        assert_true(across_modules > 10);
    }
}

static map blocks_by_members(const library *lib, strings *keys) {
    block_plan plan = blocks_plan(lib, (target_groups){0}, level_settings_of(COMPRESS_DEFAULT));
    map found = {0};
    EACH(b, plan.blocks) {
        image_list list = plan.blocks.at[b].images;
        PUSH(*keys, str_format("%u %u", list.at[0]->index, list.at[list.count - 1]->index));
        map_tally(&found, keys->at[b]);
    }
    return found;
}

TEST(a_module_that_grows_moves_few_cuts) {
    library lib = library_of_sizes(200, 1 << 20, 2);
    strings before = {0}, after = {0};
    map kept = blocks_by_members(&lib, &before);
    EACH(i, lib.modules.at[3]->images)
        lib.modules.at[3]->images.at[i]->record.size *= 8;
    blocks_by_members(&lib, &after);
    size_t changed = 0;
    EACH(i, after)
        changed += !map_count(&kept, after.at[i]);
    assert_true(before.count > 40);
    assert_in_range(changed, 1, 12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_instructions_take_the_transform_and_come_back),
        cmocka_unit_test(code_of_several_slices_comes_back),
        cmocka_unit_test(only_the_image_that_a_transform_refuses_falls_back_to_zstd),
        cmocka_unit_test(odd_images_come_back_from_every_level),
        cmocka_unit_test(equal_images_and_notes_are_stored_once),
        cmocka_unit_test(a_block_keeps_the_stated_bound),
        cmocka_unit_test(a_module_that_grows_moves_few_cuts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
