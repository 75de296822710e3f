/* Damaged fatbins and bundles are refused or read, and never out of bounds. */
#include "bundle.h"
#include "expand.h"
#include "export.h"
#include "import.h"
#include "unit.h"
#include "unwrap.h"

#include <ar.h>
#include <stdlib.h>
#include <zstd.h>

static module *some_module(void) {
    imported found = {0};
    assert_true(import_file("tests/data/cuda11.sm_52.cubin", NULL, &found));
    assert_true(import_file("tests/data/cuda11.sm_80.cubin", NULL, &found));
    PUSH(found.at[0]->images, found.at[1]->images.at[0]);
    return found.at[0];
}

static span compressed_bundle(span plain) {
    buffer out = {0};
    size_t room = ZSTD_compressBound(plain.size);
    char *stored = mem_alloc(room);
    size_t size = ZSTD_compress(stored, room, plain.data, plain.size, 1);
    buf_text(&out, BUNDLE_COMPRESSED_MAGIC);
    buf_add(&out, (uint16_t[]){3, BUNDLE_ZSTD}, sizeof(uint16_t[2]));
    buf_add(&out, (uint64_t[]){32 + size, plain.size, 0}, sizeof(uint64_t[3]));
    buf_add(&out, stored, size);
    return buf_span(&out);
}

static span archive_of(span member) {
    buffer out = {0};
    buf_format(&out, ARMAG "%-48s%-10d" ARFMAG "k.fatbin/\n", "//", 10);
    buf_format(&out, "%-48s%-10zu" ARFMAG, "/0", member.size);
    buf_add(&out, member.data, member.size);
    return buf_span(&out);
}

static pieces containers(void) {
    span fatbin = {"", 0}, bundle = {"", 0};
    pieces all = {0};
    assert_true(export_fatbin(some_module(), &fatbin) && export_bundle(some_module(), &bundle));
    PUSH(all, fatbin);
    PUSH(all, bundle);
    PUSH(all, compressed_bundle(bundle));
    PUSH(all, archive_of(fatbin));
    return all;
}

/* In a block of exactly its size, so that the sanitizer sees any overrun. */
static size_t images_in(span bytes) {
    char *copy = malloc(bytes.size ? bytes.size : 1);
    imported found = {0};
    bool ok =
        import_bytes("k", (span){memcpy(copy, bytes.data, bytes.size), bytes.size}, NULL, &found);
    free(copy);
    return ok ? found.at[0]->images.count : 0;
}

TEST(every_truncation_is_refused) {
    pieces all = containers();
    EACH(c, all) {
        assert_int_equal(images_in(all.at[c]), 2);
        for (size_t size = 0; size < all.at[c].size; size += size < 256 ? 1 : 61)
            assert_int_equal(images_in((span){all.at[c].data, size}), 0);
    }
}

TEST(mutated_headers_are_refused_or_read) {
    enum { HEADERS = 240, ROUNDS = 400 };
    pieces all = containers();
    EACH(c, all) {
        unsigned refused = 0;
        for (int round = 0; round < ROUNDS; round++) {
            char *bytes = span_str(all.at[c]);
            span head = mutated((span){bytes, HEADERS});
            memcpy(bytes, head.data, head.size);
            refused += images_in((span){bytes, all.at[c].size}) == 0;
        }
        assert_in_range(refused, 20, ROUNDS - 1);
    }
}

static bool lz4(span stored, size_t size, span *out) {
    cursor in = cursor_at(stored, 0);
    return expand(EXPAND_LZ4, &in, size, out);
}

TEST(lz4_keeps_within_its_buffers) {
    /* "ab", a match of 4 + 15 + 1 bytes at distance 2, then "!". */
    static const char block[] = {0x2f, 'a', 'b', 2, 0, 1, 0x10, '!'};
    span out;
    assert_true(lz4((span){block, sizeof block}, 23, &out));
    assert_string_equal(out.data, "ababababababababababab!");
    for (size_t size = 0; size < 40; size++)
        assert_int_equal(lz4((span){block, sizeof block}, size, &out), size == 23);
    for (size_t size = 0; size < sizeof block; size++)
        assert_false(lz4((span){block, size}, 23, &out));
    for (char distance = 0; distance < 5; distance++)
        assert_int_equal(lz4((span){(char[]){0x20, 'a', 'b', distance, 0, 0}, 6}, 6, &out),
                         distance == 1 || distance == 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_truncation_is_refused),
                                       cmocka_unit_test(mutated_headers_are_refused_or_read),
                                       cmocka_unit_test(lz4_keeps_within_its_buffers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
