#include "targets.h"

#include "kiln.h"

enum { LONGEST_TYPO = 40, MOST_DEVICES = 64 };

/* Only for suggestions: the compilers decide what can be built, so newer targets need no entry. */
static const char known_names[] =
    "sm_90 sm_90a sm_80 sm_86 sm_89 sm_75 sm_87 sm_88 sm_100 sm_100a sm_100f sm_101 sm_101a "
    "sm_101f sm_103 sm_103a sm_103f sm_110 sm_110a sm_110f sm_120 sm_120a sm_120f sm_121 sm_121a "
    "sm_121f sm_70 sm_72 sm_60 sm_61 sm_62 sm_50 sm_52 sm_53 gfx90a gfx942 gfx950 gfx908 gfx906 "
    "gfx900 gfx902 gfx904 gfx909 gfx90c gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 "
    "gfx1153 gfx1200 gfx1201 gfx1250 gfx1251 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 "
    "gfx1036 gfx1010 gfx1011 gfx1012 gfx1013 gfx9-generic gfx9-4-generic gfx10-1-generic "
    "gfx10-3-generic gfx11-generic gfx12-generic gfx12-5-generic metal host native all all-major";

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

/* Counts insertions, deletions, changes and swaps of neighbours. */
static size_t distance(const char *a, const char *b) {
    size_t cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1] = {{0}};
    size_t rows = strnlen(a, LONGEST_TYPO), columns = strnlen(b, LONGEST_TYPO);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i && j ? cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]) : i + j;
            if (i && cost[i - 1][j] < best)
                best = cost[i - 1][j] + 1;
            if (j && cost[i][j - 1] < best)
                best = cost[i][j - 1] + 1;
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                cost[i - 2][j - 2] < best)
                best = cost[i - 2][j - 2] + 1;
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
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
        size_t cost = 2 * distance(typed, candidates.at[i]) + !str_ends(candidates.at[i], number);
        if (cost < least) {
            least = cost;
            nearest = candidates.at[i];
        }
    }
    return nearest && least ? str_format("Did you mean %s? ", str_replace(nearest, "ptx", "PTX"))
                            : "";
}

static bool add_target(const char *text, build_targets *out) {
    build_target next = {0};
    TRY(kiln_target_parse(text, &next.target));
    next.name = str_format("%s", kiln_target_name(&next.target).text);
    next.folder = str_replace(next.name, ":", "_");
    EACH(i, *out)
        if (str_equal(out->at[i].name, next.name))
            return true;
    PUSH(*out, next);
    return true;
}

static bool add_spelling(const char *word, build_targets *out) {
    bool named = str_starts(word, "sm_");
    if (!named && !is_digit(*word))
        return add_target(word, out);
    const char *mode = word + strcspn(word, "+-");
    const char *number = str_slice(named ? word + strlen("sm_") : word, mode);
    const char *dot = strchr(number, '.');
    TRY(!*mode || span_in(str_span(mode), " +ptx -real -virtual "));
    TRY(!dot || (strspn(dot + 1, "0123456789") == 1 && !strchr(dot + 1, '.')));
    number = str_replace(number, ".", "");
    /* CMake's bare "90" means both; PyTorch's "9.0" means the cubin alone. */
    bool ptx = str_equal(mode, "+ptx") || str_equal(mode, "-virtual") || (!*mode && !dot && !named);
    TRY(str_equal(mode, "-virtual") || add_target(str_format("sm_%s", number), out));
    return !ptx || add_target(str_format("compute_%s", number), out);
}

/* AMD features are left off, so that the image still runs when xnack is switched. */
static bool add_native(build_targets *out) {
    kiln_device_info *devices = mem_alloc(MOST_DEVICES * sizeof *devices);
    size_t count = 0, gpus = 0;
    if (kiln_device_list(devices, MOST_DEVICES, &count) != KILN_OK)
        return FAIL("'native' cannot list this machine's GPUs: %s", kiln_last_error());
    for (size_t i = 0; i < count && i < MOST_DEVICES; i++) {
        const char *name = devices[i].architecture;
        gpus +=
            !str_equal(name, "host") && add_target(str_slice(name, name + strcspn(name, ":")), out);
    }
    return gpus || FAIL("'native' means this machine's GPUs, and no driver reports one; name the "
                        "targets instead, or use host for the CPU");
}

static bool add_word(const char *typed, build_targets *out) {
    const char *word = str_lower(typed);
    if (str_equal(word, "native"))
        return add_native(out);
    if (targets_need_toolkit(word))
        return FAIL("'%s' can be used only in a library's own targets; name the targets", typed);
    strings words = {0};
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        if (str_equal(word, generations[i][0]))
            words = targets_split(generations[i][1]);
    if (!words.count)
        PUSH(words, word);
    EACH(i, words)
        if (!add_spelling(words.at[i], out))
            return FAIL("'%s' is no target. %sUse sm_NN[a|f], compute_NN, gfxNNN or gfxN-generic "
                        "(either with :sramecc+ or :xnack-), metal, host, native or all-major",
                        typed, targets_suggestion(word));
    return true;
}

bool settings_parse_targets(const char *text, build_targets *out) {
    strings words = targets_split(text);
    EACH(i, words)
        TRY(add_word(words.at[i], out));
    return true;
}

bool targets_need_toolkit(const char *word) {
    return span_in(str_span(str_lower(word)), " all all-major ");
}

static int by_value(const void *left, const void *right) {
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

/* As nvcc's -arch has them: `all-major` is the oldest architecture of each major version, and both
 * add PTX for the newest major version. */
const char *targets_of_toolkit(const char *word, const char *listing) {
    VEC(unsigned) numbers = {0};
    strings names = targets_split(listing);
    EACH(i, names) {
        kiln_target target;
        if (kiln_target_parse(names.at[i], &target) && target.ptx && !target.suffix)
            PUSH(numbers, target.number);
    }
    SORT(numbers, by_value);
    buffer text = {0};
    unsigned newest = 0;
    EACH(i, numbers) {
        bool first = numbers.at[i] / 10 != newest / 10;
        newest = first ? numbers.at[i] : newest;
        if (first || str_equal(str_lower(word), "all"))
            buf_format(&text, "sm_%u ", numbers.at[i]);
    }
    if (newest)
        buf_format(&text, "compute_%u", newest);
    return buf_str(&text);
}
