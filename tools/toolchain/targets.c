#include "targets.h"

#include "kiln.h"

enum { MOST_DEVICES = 64 };

/* AMD features are left off, so that the image still runs when xnack is switched. */
static bool add_native(target_list *out) {
    kiln_device_info *devices = mem_alloc(MOST_DEVICES * sizeof *devices);
    size_t count = 0, gpus = 0;
    if (kiln_device_list(devices, MOST_DEVICES, &count) != KILN_OK)
        return FAIL("'native' cannot list this machine's GPUs: %s", kiln_last_error());
    for (size_t i = 0; i < count && i < MOST_DEVICES; i++) {
        const char *name = devices[i].architecture;
        if (!str_equal(name, "host") &&
            target_word_parse(str_slice(name, name + strcspn(name, ":")), out))
            gpus++;
    }
    if (!gpus)
        return FAIL("'native' means this machine's GPUs, and no driver reports one; name the "
                    "targets instead, or use host for the CPU");
    return true;
}

static bool is_native(const char *word) {
    return str_equal(str_lower(word), "native");
}

static bool add_word(const char *word, target_list *out) {
    if (is_native(word))
        return add_native(out);
    if (targets_need_toolkit(word))
        return FAIL("'%s' can be used only in a library's own targets; name the targets", word);
    return target_word_parse(word, out);
}

static void add_once(const kiln_target *target, build_targets *out) {
    const char *name = str_format("%s", kiln_target_name(target).text);
    EACH(i, *out)
        if (str_equal(out->at[i].name, name))
            return;
    PUSH(*out,
         (build_target){.target = *target, .name = name, .folder = str_replace(name, ":", "_")});
}

bool settings_parse_targets(const char *text, build_targets *out) {
    strings words = targets_split(text);
    target_list named = {0};
    EACH(i, words)
        TRY(add_word(words.at[i], &named));
    EACH(i, named)
        add_once(&named.at[i], out);
    return true;
}

bool targets_match(const char *pattern, const build_target *target, bool *out) {
    target_list present = {0};
    *out = false;
    if (!is_native(pattern)) {
        TRY(target_pattern_check(pattern));
        *out = target_pattern_matches(pattern, &target->target);
        return true;
    }
    TRY(add_native(&present));
    EACH(i, present)
        if (target_pattern_matches(kiln_target_name(&present.at[i]).text, &target->target))
            *out = true;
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
