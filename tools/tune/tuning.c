/* A line is a keyword and its fields, between blanks. The last field may hold blanks itself. */
#include "tuning.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool tuning_parse_shape(const char *text, dimensions *out) {
    const char *at = text;
    *out = (dimensions){0};
    for (char *end; is_digit(*at) && out->count < TUNING_MAX_RANK; at = end + 1) {
        /* In base 10, "0x8" is two numbers. */
        errno = 0;
        PUSH(*out, strtoull(at, &end, 10));
        if (!errno && !*end)
            return true;
        if (errno || !strchr("xX,", *end))
            break;
    }
    return FAIL("'%.100s' is no shape; write up to %d whole numbers, as in 1024x512x64", text,
                TUNING_MAX_RANK);
}

const char *tuning_shape_text(dimensions shape) {
    strings numbers = {0};
    EACH(i, shape)
        PUSH(numbers, str_format("%" PRIu64, shape.at[i]));
    return str_join(numbers, "x");
}

const tuning_variant *tuning_variant_of(tuning_variants list, const char *keys) {
    EACH(i, list)
        if (str_equal(list.at[i].keys, keys))
            return &list.at[i];
    return NULL;
}

const tuning_result *tuning_result_of(const tuning_shape *shape, const char *keys) {
    EACH(i, shape->results)
        if (str_equal(shape->results.at[i].keys, keys))
            return &shape->results.at[i];
    return NULL;
}

static const char *take_word(const char **line) {
    const char *word = *line, *end = word + strcspn(word, " \t");
    *line = end + strspn(end, " \t");
    return str_slice(word, end);
}

static bool take_number(const char **line, const char *unit, double *out) {
    const char *word = take_word(line);
    char *end;
    *out = strtod(word, &end);
    return end != word && isfinite(*out) && *out >= 0 && str_equal(end, unit);
}

typedef struct {
    tuning *all;
    const char *architecture, *device;
    tuning_section *section;
    map seen; /* what must not repeat, with its context */
} reader;

static bool is_new(reader *state, const char *what, const char *key) {
    return map_tally(&state->seen, key) == 1 || FAIL("this %s is there twice; keep one", what);
}

static bool read_result(reader *state, bool timed, const char *rest) {
    tuning_section *section = state->section;
    if (!section->shapes.count)
        return FAIL("a result must follow a `shape` line");
    tuning_result result = {.keys = take_word(&rest)};
    if (!timed)
        result.rejection = rest;
    else if (!take_number(&rest, "us", &result.microseconds) ||
             !str_equal(take_word(&rest), "spread") || !take_number(&rest, "%", &result.spread) ||
             *rest)
        return FAIL("expected `time KEY=value,... 12.5us spread 0.4%%`");
    if (!map_count(&state->seen,
                   str_format("%zu variant %s", state->all->sections.count, result.keys)))
        return FAIL("'%.200s' has no `variant` line", result.keys);
    PUSH(section->shapes.at[section->shapes.count - 1].results, result);
    return is_new(
        state, "result",
        str_format("%zu %zu %s", state->all->sections.count, section->shapes.count, result.keys));
}

static bool read_in_section(reader *state, const char *keyword, const char *rest) {
    tuning_section *section = state->section;
    size_t number = state->all->sections.count;
    if (str_equal(keyword, "cache")) {
        section->cold = str_equal(rest, "cold");
        return section->cold || str_equal(rest, "warm") ||
               FAIL("expected `cache warm` or `cache cold`");
    }
    if (str_equal(keyword, "variant")) {
        const char *keys = take_word(&rest);
        PUSH(section->variants, (tuning_variant){keys, rest});
        return *rest ? is_new(state, "variant", str_format("%zu variant %s", number, keys))
                     : FAIL("expected `variant KEY=value,... FINGERPRINT`");
    }
    if (!str_equal(keyword, "shape"))
        return read_result(state, str_equal(keyword, "time"), rest);
    tuning_shape next = {0};
    TRY(tuning_parse_shape(rest, &next.shape));
    if (section->shapes.count && next.shape.count != section->shapes.at[0].shape.count)
        return FAIL("a kernel's shapes must all have one number of dimensions");
    PUSH(section->shapes, next);
    return is_new(state, "shape",
                  str_format("%zu shape %s", number, tuning_shape_text(next.shape)));
}

static bool read_line(reader *state, const char *keyword, const char *rest) {
    if (str_equal(keyword, "library")) {
        state->all->library = rest;
    } else if (str_equal(keyword, "device")) {
        kiln_target parsed;
        state->architecture = take_word(&rest);
        state->device = rest;
        state->section = NULL;
        return kiln_target_parse(state->architecture, &parsed) ||
               FAIL("expected `device ARCHITECTURE NAME`, as in `device sm_90 NVIDIA H200`");
    } else if (str_equal(keyword, "kernel") && state->device) {
        state->section = NEW(tuning_section);
        *state->section = (tuning_section){
            .architecture = state->architecture, .device = state->device, .kernel = rest};
        PUSH(state->all->sections, state->section);
        return is_new(state, "kernel",
                      str_format("%s\n%s\n%s", state->architecture, state->device, rest));
    } else if (state->section &&
               span_in(str_span(keyword), " cache variant shape time rejected ")) {
        return read_in_section(state, keyword, rest);
    } else {
        return FAIL("'%.40s' is unknown or out of place; undo the edit, or settle the merge",
                    keyword);
    }
    return true;
}

static bool read_version(const char *keyword, const char *rest) {
    if (!str_equal(keyword, "kiln-tuning") || !is_digit(*rest))
        return FAIL(
            "this is no tuning file, which starts with `kiln-tuning %d`; `kiln tune` writes one",
            TUNING_VERSION);
    return strtoull(rest, NULL, 10) <= TUNING_VERSION ||
           FAIL("it has format %.20s, newer than the %d that this kiln reads; upgrade kiln", rest,
                TUNING_VERSION);
}

bool tuning_parse(const char *path, span text, tuning *out) {
    reader state = {.all = out};
    bool started = false;
    *out = (tuning){.library = ""};
    if (memchr(text.data, 0, text.size))
        return FAIL("%s: it has a NUL byte, so it is not text, or is UTF-16; save it as UTF-8",
                    path);
    const char *at = text.data + (span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
    for (size_t number = 1; *at; number++) {
        const char *start = at + strspn(at, " \t"), *end = start + strcspn(start, "\r\n");
        at = end + (str_starts(end, "\r\n") ? 2 : *end != 0);
        while (end > start && strchr(" \t", end[-1]))
            end--;
        const char *rest = str_slice(start, end), *keyword = take_word(&rest);
        if (!*keyword || *keyword == '#')
            continue;
        TRY((started ? read_line(&state, keyword, rest) : read_version(keyword, rest)) ||
            FAIL_IN(str_format("%s:%zu", path, number)));
        started = true;
    }
    return true;
}

static int by_place(const void *left, const void *right) {
    const tuning_section *a = *(tuning_section *const *)left, *b = *(tuning_section *const *)right;
    int order = strcmp(a->architecture, b->architecture);
    order = order ? order : strcmp(a->device, b->device);
    return order ? order : strcmp(a->kernel, b->kernel);
}

static int by_shape(const void *left, const void *right) {
    dimensions a = ((const tuning_shape *)left)->shape, b = ((const tuning_shape *)right)->shape;
    EACH(i, a)
        if (a.at[i] != b.at[i])
            return a.at[i] < b.at[i] ? -1 : 1;
    return 0;
}

static int by_merit(const void *left, const void *right) {
    const tuning_result *a = left, *b = right;
    if (!a->rejection != !b->rejection)
        return a->rejection ? 1 : -1;
    return a->microseconds == b->microseconds  ? strcmp(a->keys, b->keys)
           : a->microseconds < b->microseconds ? -1
                                               : 1;
}

static void write_section(buffer *out, tuning_section *section) {
    buf_format(out, "\nkernel %s\ncache %s\n", section->kernel, section->cold ? "cold" : "warm");
    EACH(i, section->variants)
        buf_format(out, "variant %s %s\n", section->variants.at[i].keys,
                   section->variants.at[i].fingerprint);
    SORT(section->shapes, by_shape);
    EACH(s, section->shapes) {
        tuning_shape *shape = &section->shapes.at[s];
        buf_format(out, "shape %s\n", tuning_shape_text(shape->shape));
        SORT(shape->results, by_merit);
        EACH(i, shape->results) {
            const tuning_result *next = &shape->results.at[i];
            if (next->rejection)
                buf_format(out, "    rejected %s %s\n", next->keys, next->rejection);
            else
                buf_format(out, "    time %s %.3fus spread %.1f%%\n", next->keys,
                           next->microseconds, next->spread);
        }
    }
}

span tuning_write(tuning *all) {
    buffer out = {0};
    buf_format(&out, "kiln-tuning %d\nlibrary %s\n", TUNING_VERSION, all->library);
    SORT(all->sections, by_place);
    EACH(i, all->sections) {
        const tuning_section *previous = i ? all->sections.at[i - 1] : NULL;
        tuning_section *next = all->sections.at[i];
        if (!previous || !str_equal(previous->architecture, next->architecture) ||
            !str_equal(previous->device, next->device))
            buf_format(&out, "\ndevice %s %s\n", next->architecture, next->device);
        write_section(&out, next);
    }
    return buf_span(&out);
}
