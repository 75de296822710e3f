#include "target_pattern.h"

#include "spelling.h"

#include <fnmatch.h>

/* Only for suggestions: the compilers decide what can be built, so newer targets need no entry. */
static const char known_names[] =
    "sm_90 sm_90a sm_80 sm_86 sm_89 sm_75 sm_87 sm_88 sm_100 sm_100a sm_100f sm_101 sm_101a "
    "sm_101f sm_103 sm_103a sm_103f sm_110 sm_110a sm_110f sm_120 sm_120a sm_120f sm_121 sm_121a "
    "sm_121f sm_70 sm_72 sm_60 sm_61 sm_62 sm_50 sm_52 sm_53 gfx90a gfx942 gfx950 gfx908 gfx906 "
    "gfx900 gfx902 gfx904 gfx909 gfx90c gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 "
    "gfx1153 gfx1154 gfx1170 gfx1171 gfx1172 gfx1310 gfx1200 gfx1201 gfx1250 gfx1251 gfx1030 "
    "gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 "
    "gfx1036 gfx1010 gfx1011 gfx1012 gfx1013 gfx9-generic gfx9-4-generic gfx10-1-generic "
    "gfx10-3-generic gfx11-generic gfx11-7-generic gfx12-generic gfx12-5-generic gfx13-generic "
    "metal host native all all-major";

/* The generations that TORCH_CUDA_ARCH_LIST takes by name. */
static const char *const generations[][2] = {
    {"maxwell", "5.0 5.2+ptx"},  {"pascal", "6.0 6.1+ptx"},
    {"volta", "7.0+ptx"},        {"turing", "7.5+ptx"},
    {"ampere", "8.0 8.6+ptx"},   {"ampere+tegra", "8.7"},
    {"blackwell+tegra", "11.0"}, {"ada", "8.9+ptx"},
    {"hopper", "9.0+ptx"},       {"blackwell", "10.0 10.3 12.0 12.1+ptx"}};

strings targets_split(const char *text) {
    return str_split(text, " \t\r\n,;\"'");
}

/* One of kiln's names in each of the ways that it can be written. */
static strings spellings_of(const char *name) {
    strings all = {0};
    PUSH(all, name);
    if (str_starts(name, "sm_")) {
        const char *number = name + strlen("sm_");
        int major = (int)strspn(number, "0123456789") - 1;
        const char *dotted = str_format("%.*s.%s", major, number, number + major);
        strings_add(&all,
                    STRINGS(str_format("compute_%s", number), dotted, str_format("%s+ptx", dotted),
                            str_format("%s-real", number), str_format("%s-virtual", number)));
    } else if (str_starts(name, "gfx9")) {
        strings_add(&all,
                    STRINGS(str_format("%s:xnack-", name), str_format("%s:xnack+", name),
                            str_format("%s:sramecc+", name), str_format("%s:sramecc-", name)));
    }
    return all;
}

const char *targets_suggestion(const char *word) {
    strings names = str_split(known_names, " "), candidates = {0};
    EACH(i, names)
        strings_add(&candidates, spellings_of(names.at[i]));
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        PUSH(candidates, generations[i][0]);
    /* A slip between the letters and the number says less than the number does. */
    const char *typed = str_lower(word), *number = typed + strcspn(typed, "0123456789");
    const char *nearest = NULL;
    size_t least = 2 * (strnlen(typed, LONGEST_TYPO) / 3 + 2);
    EACH(i, candidates) {
        size_t cost =
            2 * spelling_distance(typed, candidates.at[i]) + !str_ends(candidates.at[i], number);
        if (cost < least) {
            least = cost;
            nearest = candidates.at[i];
        }
    }
    return nearest && least ? str_format("Did you mean %s? ", str_replace(nearest, "ptx", "PTX"))
                            : "";
}

static bool add_name(const char *name, target_list *out) {
    kiln_target target;
    TRY(kiln_target_parse(name, &target));
    PUSH(*out, target);
    return true;
}

static bool add_spelling(const char *word, target_list *out) {
    bool named = str_starts(word, "sm_");
    if (!named && !is_digit(*word))
        return add_name(word, out);
    const char *mode = word + strcspn(word, "+-");
    const char *number = str_slice(named ? word + strlen("sm_") : word, mode);
    const char *dot = strchr(number, '.');
    if (*mode && !span_in(str_span(mode), " +ptx -real -virtual "))
        return false;
    if (dot && (strspn(dot + 1, "0123456789") != 1 || strchr(dot + 1, '.')))
        return false;
    number = str_replace(number, ".", "");
    /* CMake's bare "90" means both; PyTorch's "9.0" means the cubin alone. */
    bool ptx = str_equal(mode, "+ptx") || str_equal(mode, "-virtual") || (!*mode && !dot && !named);
    if (!str_equal(mode, "-virtual"))
        TRY(add_name(str_format("sm_%s", number), out));
    if (ptx)
        TRY(add_name(str_format("compute_%s", number), out));
    return true;
}

/* Sets no message, so that matching against a bad pattern stays cheap. */
static bool add_word(const char *typed, target_list *out) {
    const char *word = str_lower(typed);
    if (target_word_left_out(word))
        return true;
    for (size_t i = 0; i < COUNT_OF(generations); i++) {
        if (!str_equal(word, generations[i][0]))
            continue;
        strings members = targets_split(generations[i][1]);
        EACH(m, members)
            TRY(add_spelling(members.at[m], out));
        return true;
    }
    return add_spelling(word, out);
}

bool target_word_parse(const char *word, target_list *out) {
    if (add_word(word, out))
        return true;
    return FAIL("'%s' is no target. %sUse sm_NN[a|f], compute_NN, gfxNNN or gfxN-generic "
                "(either with :sramecc+ or :xnack-), metal, host, native or all-major",
                word, targets_suggestion(word));
}

const char *target_word_left_out(const char *word) {
    if (!str_equal(str_lower(word), "amdgcnspirv"))
        return NULL;
    return "it is SPIR-V, which AMD's runtime would have to compile when the program starts; a "
           "generic target such as gfx11-generic covers a family of GPUs with finished code";
}

static const char *as_glob(const char *pattern) {
    const char *lower = str_lower(pattern);
    if (str_equal(lower, "all"))
        return "*";
    return strpbrk(lower, "*%?[") ? str_replace(lower, "%", "*") : NULL;
}

bool target_pattern_check(const char *pattern) {
    target_list named = {0};
    return as_glob(pattern) || target_word_parse(pattern, &named);
}

static bool glob_matches(const char *glob, const kiln_target *target) {
    if (fnmatch(glob, kiln_target_name(target).text, 0) == 0)
        return true;
    return *target->processor && fnmatch(glob, target->processor, 0) == 0;
}

bool target_pattern_matches(const char *pattern, const kiln_target *target) {
    const char *glob = as_glob(pattern);
    target_list named = {0};
    if (glob)
        return glob_matches(glob, target);
    if (!add_word(pattern, &named))
        return false;
    EACH(i, named)
        if (glob_matches(kiln_target_name(&named.at[i]).text, target))
            return true;
    return false;
}
