/* Compilers' command lines, macros, and the patterns that name targets. */
#include "kernel_bodies.h"
#include "macros.h"
#include "target_pattern.h"
#include "unit.h"

static compiler_options parsed(option_syntax syntax, const char *line) {
    compiler_options options = {0};
    strings files = {0};
    assert_true(
        compiler_options_parse(syntax, options_split_file(str_span(line)), &options, &files));
    return options;
}

/* Each option as "name<value>". */
static const char *described(option_syntax syntax, const char *line) {
    compiler_options options = parsed(syntax, line);
    strings words = {0};
    EACH(i, options) {
        const compiler_option *next = &options.at[i];
        PUSH(words, next->value ? str_format("%s<%s>", next->name, next->value) : next->name);
    }
    return str_join(words, " ");
}

TEST(the_table_is_sorted_and_names_each_option_once) {
    for (size_t i = 1; i < option_table_count; i++) {
        assert_true(strcmp(option_table[i - 1].name, option_table[i].name) <= 0);
        for (size_t j = 0; j < i; j++)
            if (str_equal(option_table[j].name, option_table[i].name))
                assert_int_equal(option_table[j].syntaxes & option_table[i].syntaxes, 0);
    }
}

TEST(values_are_found_in_every_spelling) {
    assert_string_equal(
        described(
            SYNTAX_NVCC,
            "-t4 --threads 0 --threads=2 -lineinfo -lm --maxrregcount 32 -Xcompiler -DA -I=x"),
        "-t<4> -t<0> -t<2> -lineinfo -l<m> -maxrregcount<32> -Xcompiler<-DA> -I<x>");
    assert_string_equal(
        described(SYNTAX_GCC,
                  "-include-pch p -includeq -Xarch_host -O0 -Xarch_gfx90a -O1 -Wp,-DA -Wall -fPIC"),
        "-include-pch<p> -include<q> -Xarch_host<-O0> -Xarch_<-O1> -Wp,<-DA> -W<all> -fPIC");
    compiler_options options = {0};
    strings files = {0};
    assert_false(compiler_options_parse(SYNTAX_NVCC, STRINGS("-Xptxas"), &options, &files));
    assert_string_equal(fail_message(), "-Xptxas needs a value after it");
}

TEST(options_files_are_read_as_people_save_them) {
    const char *inner = file_temporary("build/x", ""), *outer = file_temporary("build/x", "");
    assert_true(file_write(inner, str_span("\xef\xbb\xbf-I\"a b\"\r\n'-DS=\"x\"'\t-Ic\\ d")));
    assert_true(file_write(outer, str_span(str_format("-O1 @%s -O2\n", inner))));
    assert_string_equal(described(SYNTAX_GCC, str_format("@%s", outer)),
                        "-O<1> -I<a b> -D<S=\"x\"> -I<c d> -O<2>");

    compiler_options options = {0};
    strings files = {0};
    assert_true(file_write(inner, str_span(str_format("@%s", outer))));
    assert_false(compiler_options_parse(SYNTAX_NVCC, STRINGS("-optf", outer), &options, &files));
    assert_non_null(strstr(fail_message(), "nested more than 16 deep"));
}

TEST(the_last_word_on_a_macro_stands) {
    compiler_options options =
        parsed(SYNTAX_GCC, "-DA=1 -UB -DB=2.5f -UA '-DC=x,y' -DC=3 -DD=1 '-DD(a,b)=a+b' -DE=x.o");
    buffer header = {0};
    assert_true(macros_settle(&options, &header));
    assert_string_equal(str_join(options_words(options), " "), "-U B -DB=2.5f -U A -DC=3");
    assert_string_equal(header.data, "#undef D\n#define D(a,b) a+b\n#undef E\n#define E x.o\n");
}

TEST(temporary_files_all_stay_until_the_end) {
    strings paths = {0};
    for (int i = 0; i < 100; i++) {
        PUSH(paths, file_temporary("build/x", ".o"));
        assert_true(file_write(paths.at[i], str_span("x")));
    }
    EACH(i, paths)
        assert_true(file_exists(paths.at[i]));
}

static const char *matching(const char *pattern) {
    strings all =
        str_split("sm_80 sm_86 compute_80 compute_86 sm_90a gfx90a gfx90a:xnack- gfx942 host", " ");
    strings found = {0};
    assert_true(target_pattern_check(pattern));
    EACH(i, all) {
        kiln_target target;
        assert_true(kiln_target_parse(all.at[i], &target));
        if (target_pattern_matches(pattern, &target))
            PUSH(found, all.at[i]);
    }
    return str_join(found, " ");
}

TEST(a_pattern_is_any_spelling_or_a_glob) {
    assert_string_equal(matching("8.0"), "sm_80");
    assert_string_equal(matching("80"), "sm_80 compute_80");
    assert_string_equal(matching("86-virtual"), "compute_86");
    assert_string_equal(matching("Ampere"), "sm_80 sm_86 compute_86");
    assert_string_equal(matching("sm_9%"), "sm_90a");
    assert_string_equal(matching("gfx90a"), "gfx90a gfx90a:xnack-");
    assert_string_equal(matching("gfx90a:xnack-"), "gfx90a:xnack-");
    assert_string_equal(matching("gfx9?a"), "gfx90a gfx90a:xnack-");
    assert_string_equal(matching("amdgcnspirv"), "");
    assert_string_equal(matching("all"), matching("*"));
    assert_false(target_pattern_check("sm80"));
    assert_non_null(strstr(fail_message(), "Did you mean sm_80?"));
}

TEST(the_newest_generic_targets_cover_their_processors) {
    kiln_target device;
    assert_true(kiln_target_parse("gfx1171", &device));
    assert_string_equal(kiln_target_generic(&device), "gfx11-7-generic");
    assert_true(kiln_target_parse("gfx1310", &device));
    assert_string_equal(kiln_target_generic(&device), "gfx13-generic");
}

TEST(kernels_lose_their_bodies_and_nothing_moves) {
    span out;
    assert_true(kernel_bodies_remove(
        "k.ii",
        str_span("__attribute__((global)) void a(S s = {1});\nint f() { return '}'; }\n"
                 "__attribute__((global)) E<T{}> b(int) {\n#pragma unroll\n\"}\";\n# 9 "
                 "\"k.cu\"\n{} }\nint z;"),
        &out));
    assert_string_equal(out.data,
                        "__attribute__((global)) void a(S s = {1});\nint f() { return '}'; }\n"
                        "__attribute__((global)) E<T{}> b(int) {\n\n\n# 9 \"k.cu\"\n}\nint z;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_is_sorted_and_names_each_option_once),
        cmocka_unit_test(values_are_found_in_every_spelling),
        cmocka_unit_test(options_files_are_read_as_people_save_them),
        cmocka_unit_test(the_last_word_on_a_macro_stands),
        cmocka_unit_test(temporary_files_all_stay_until_the_end),
        cmocka_unit_test(a_pattern_is_any_spelling_or_a_glob),
        cmocka_unit_test(the_newest_generic_targets_cover_their_processors),
        cmocka_unit_test(kernels_lose_their_bodies_and_nothing_moves),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    mem_release_all();
    return failed;
}
