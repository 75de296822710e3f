/* Random libraries with variants, launch traits and tuned choices survive being cut and joined. */
#include "compress.h"
#include "import.h"
#include "join.h"
#include "unit.h"

static image *random_image(unsigned source, unsigned variant, unsigned target) {
    static const kiln_rule_record rule = {0, 16};
    buffer text = {0};
    imported found = {0};
    buf_format(&text, "// %u\n.version 8.0\n.target sm_%u\n.address_size 64\n", variant, target);
    buf_format(&text, ".visible .entry always%u(.param .u64 p) { ret; }\n", source);
    if (random_below(2))
        buf_format(&text, ".visible .entry sometimes%u(.param .u32 n) { ret; }\n", source);
    if (random_below(2))
        buf_format(&text, ".visible .global .u32 counter%u;\n", source);
    assert_true(import_bytes("k.ptx", buf_span(&text), NULL, &found));
    image *made = found.at[0]->images.at[0];
    if (random_below(2)) {
        launch_traits *traits = NEW(launch_traits);
        *traits = (launch_traits){{.block_threads = 32 << random_below(2), .scratch_align = 1},
                                  "sn",
                                  "a plan",
                                  {(kiln_rule_record *)&rule, random_below(2)}};
        made->kernels.at[0].traits = traits;
    }
    return made;
}

static void add_source(library *lib, unsigned source) {
    static const unsigned targets[] = {75, 80, 86, 90};
    static uint64_t shape[] = {128, 64};
    unsigned variants = random_below(3) * 2, present = 1 + random_below(15);
    for (unsigned v = 0; v == 0 || v < variants; v++) {
        module *next = NEW(module);
        const char *keys = str_format("TILE=%u", 64 - v); /* the default does not sort first */
        next->source = str_format("s%u.ptx", source);
        if (variants) {
            next->part = str_format("-%u", 64 - v);
            PUSH(next->variants, (module_variant){keys, v});
            PUSH(lib->tuned, (tuned_choice){str_format("always%u", source),
                                            keys,
                                            str_format("GPU %u", v),
                                            "sm_90",
                                            {shape, COUNT_OF(shape)}});
        }
        for (unsigned t = 0; t < COUNT_OF(targets); t++)
            if (present >> t & 1)
                PUSH(next->images, random_image(source, v, targets[t]));
        PUSH(lib->modules, next);
    }
}

static kiln_view *view_of(pieces pack) {
    buffer bytes = {0};
    EACH(i, pack)
        buf_add(&bytes, pack.at[i].data, pack.at[i].size);
    kiln_view *view;
    assert_int_equal(pack_open_view(bytes.data, bytes.size, &view), KILN_OK);
    assert_int_equal(kiln_view_verify(view), KILN_OK);
    return view;
}

static kiln_view *random_pack(void) {
    library lib = {.name = "demo", .abi = "tag", .pruned = random_below(2)};
    pieces pack = {0};
    for (unsigned source = 1 + random_below(3); source--;)
        add_source(&lib, source);
    assert_true(library_name_modules(&lib) && library_resolve(&lib));
    assert_true(library_compress(&lib, &(compress_options){.level = COMPRESS_FAST}));
    assert_true(library_write_pack(&lib, &pack));
    return view_of(pack);
}

TEST(split_then_merge_gives_the_same_bytes) {
    target_groups groups = {0};
    unsigned with_everything = 0;
    assert_true(groups_parse(STRINGS("ampere=compute_8*", "all"), &groups));
    for (int round = 0; round < 100; round++) {
        kiln_view *whole = random_pack();
        library cut = {0}, joined = {0};
        part_files files = {0};
        pieces pack = {0};
        assert_true(library_join_pack(&cut, whole, "whole") &&
                    library_finish_join(&cut, groups, COMPRESS_FAST) &&
                    library_write_parts(&cut, groups, &files));
        size_t first = random_below(4);
        EACH(i, files) {
            kiln_view *part = view_of(files.at[(first + i) % files.count].contents);
            assert_int_equal(kiln_view_count(part, KILN_TABLE_KERNELS),
                             kiln_view_count(whole, KILN_TABLE_KERNELS));
            assert_true(library_join_pack(&joined, part, "part"));
        }
        assert_true(library_finish_join(&joined, (target_groups){0}, COMPRESS_FAST) &&
                    library_write_pack(&joined, &pack));
        assert_int_equal(view_of(pack)->size, whole->size);
        assert_memory_equal(view_of(pack)->bytes, whole->bytes, whole->size);
        with_everything += files.count > 1 && kiln_view_count(whole, KILN_TABLE_TUNED) &&
                           kiln_view_count(whole, KILN_TABLE_RULES);
    }
    assert_in_range(with_everything, 20, 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(split_then_merge_gives_the_same_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
