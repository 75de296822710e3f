/* Damaged input is refused, and never read out of bounds. */
#include "container.h"
#include "image/image.h"
#include "select.h"
#include "unit.h"

#include <stdlib.h>

static kiln_status verify(void *context, kiln_view *view) {
    (void)context;
    KILN_TRY(kiln_view_check_index(view));
    return kiln_view_verify(view);
}

/* In a block of exactly its size, so that the sanitizer sees any overrun. */
static kiln_status verify_copy(const char *bytes, size_t size) {
    char *copy = malloc(size ? size : 1);
    kiln_status status = kiln_container_walk(memcpy(copy, bytes, size), size, verify, NULL);
    free(copy);
    return status;
}

static void damage_everywhere(span pack) {
    char *bytes = span_str(pack);
    assert_int_equal(verify_copy(bytes, pack.size), KILN_OK);
    assert_int_not_equal(verify_copy(bytes, pack.size + 1), KILN_OK);
    for (size_t i = 0; i < pack.size; i++) {
        assert_int_not_equal(verify_copy(bytes, i), KILN_OK);
        bytes[i] = (char)(bytes[i] + 1 + (int)random_below(255));
        assert_int_not_equal(verify_copy(bytes, pack.size), KILN_OK);
        bytes[i] = pack.data[i];
    }
}

TEST(every_truncation_and_every_changed_byte_is_refused) {
    assert_int_equal(kiln_enable_smallest(), KILN_OK);
    damage_everywhere(test_data("format-1.kiln"));
    damage_everywhere(test_data("format-1-smallest.kiln"));
}

/* Checksums stop accidents. A wrong index under right checksums must be safe all the same. */
TEST(a_resealed_index_is_refused_or_safe) {
    span pack = test_data("format-1.kiln");
    int accepted = 0, refused = 0;
    for (int round = 0; round < 4000; round++) {
        kiln_pack_header *view = (void *)span_str(pack);
        uint32_t end = view->index_end;
        ((char *)view)[16 + random_below(end - 16)] =
            (char)(random_below(2) ? random_below(256) : random_below(8));
        view->index_hash = kiln_hash_bytes(view + 1, end - sizeof *view);
        view->header_hash = kiln_hash_bytes(view, offsetof(kiln_pack_header, header_hash));
        if (kiln_view_check_header(view, pack.size) == KILN_OK &&
            kiln_view_check_index(view) == KILN_OK) {
            kiln_platform platform = {{.number = 86}, 13000};
            library lib = {0};
            uint32_t index;
            kiln_select_all(view, &platform);
            kiln_view_find(view, KILN_TABLE_KERNEL_NAMES, "fill", &index);
            kiln_view_verify(view);
            library_add_pack(&lib, view, "test");
            accepted++;
        } else {
            refused++;
        }
        mem_free(view);
    }
    assert_true(accepted > 500 && refused > 500);
}

TEST(mutated_images_are_refused_or_read) {
    kiln_view *view = (const void *)test_data("format-1.kiln").data;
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
        cmocka_unit_test(every_truncation_and_every_changed_byte_is_refused),
        cmocka_unit_test(a_resealed_index_is_refused_or_safe),
        cmocka_unit_test(mutated_images_are_refused_or_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
