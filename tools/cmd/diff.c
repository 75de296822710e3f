#include "command.h"

#include "compare.h"
#include "json_out.h"
#include "operand.h"
#include "table.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *option, *property;
} limited[] = {
    {"--max-register-growth", "registers"},    {"--max-spill-growth", "spill_bytes"},
    {"--max-stack-growth", "stack_bytes"},     {"--max-shared-growth", "shared_bytes"},
    {"--max-scratch-growth", "scratch_bytes"}, {"--max-size-growth", "size"},
};

static const struct {
    const char *word;
    unsigned kind;
} conditions[] = {{"break", CHANGE_BREAK},
                  {"interface", CHANGE_INTERFACE},
                  {"coverage", CHANGE_COVERAGE},
                  {"change", CHANGE_ANY}};

typedef struct {
    const char *text; /* NULL for no limit */
    double amount;
    bool percent;
} limit;

typedef struct {
    limit limits[COUNT_OF(limited)];
    unsigned kinds;
} thresholds;

static bool parse_limit(const char *option, const char *text, limit *out) {
    size_t length = strspn(text, "0123456789.");
    char *end;
    *out = (limit){text, strtod(text, &end), str_equal(text + length, "%")};
    if (!length || end != text + length || (*end && !out->percent))
        return FAIL("%s takes a number such as 16, or a percentage such as 2.5%%, not '%s'", option,
                    text);
    return true;
}

static bool parse_thresholds(const arguments *given, thresholds *out) {
    for (size_t i = 0; i < COUNT_OF(limited); i++) {
        const char *text = option_value(given, limited[i].option);
        if (text)
            TRY(parse_limit(limited[i].option, text, &out->limits[i]));
    }
    strings lists = record_values(given->options, "--fail-on"),
            words = str_split(str_join(lists, ","), ", ");
    if (lists.count && !words.count)
        PUSH(words, "");
    EACH(w, words) {
        size_t i = 0;
        while (i < COUNT_OF(conditions) && !str_equal(conditions[i].word, words.at[w]))
            i++;
        if (i == COUNT_OF(conditions))
            return FAIL("--fail-on takes break, interface, coverage or change, not '%s'",
                        words.at[w]);
        out->kinds |= conditions[i].kind;
    }
    return true;
}

/* The option that the change fails, or NULL. A figure that has become unknown may be anything. */
static const char *verdict(const change *next, const thresholds *given) {
    for (size_t i = 0; i < COUNT_OF(limited); i++) {
        const limit *most = &given->limits[i];
        if (!most->text || !str_equal(next->what, limited[i].property))
            continue;
        double growth = (double)next->new_number - (double)next->old_number;
        if (!next->numeric  ? str_equal(next->after, "unknown")
            : most->percent ? growth * 100 > most->amount * (double)next->old_number
                            : growth > most->amount)
            return str_format("%s %s", limited[i].option, most->text);
    }
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        if (next->kinds & given->kinds & conditions[i].kind)
            return str_format("--fail-on %s", conditions[i].word);
    return NULL;
}

static const char *describe(const change *next) {
    if (str_equal(next->what, "declarations"))
        return "a parameter's name, a type's definition or the config changed";
    if (span_in(str_span(next->what), " added removed "))
        return next->what;
    const char *property = str_replace(next->what, "_", " ");
    if (!next->before)
        return str_format("%s changed", property);
    bool grew = next->new_number > next->old_number;
    uint64_t step =
        grew ? next->new_number - next->old_number : next->old_number - next->new_number;
    return str_format("%s %s -> %s%s", property, *next->before ? next->before : "none",
                      *next->after ? next->after : "none",
                      next->numeric ? str_format(" (%c%s)", grew ? '+' : '-', text_number(step))
                                    : "");
}

static bool same_subject(const change *a, const change *b) {
    return a->library == b->library && str_equal(a->subject, b->subject) &&
           str_equal(a->name, b->name) &&
           str_equal(a->target ? a->target : "", b->target ? b->target : "");
}

static const char *subject_text(const change *next) {
    return str_format("%s %s%s%s", next->subject, next->name, next->target ? " for " : "",
                      next->target ? next->target : "");
}

static void write_text(buffer *out, changes list) {
    EACH(i, list) {
        const change *next = &list.at[i];
        if (!i || next->library != next[-1].library)
            buf_format(out, "%s%s:", i ? "\n" : "", text_printable(next->library));
        if (i && same_subject(next, next - 1))
            buf_text(out, "; ");
        else
            buf_format(out, "\n  %s: ", text_printable(subject_text(next)));
        buf_format(out, "%s%s", text_printable(describe(next)),
                   next->kinds & CHANGE_BREAK ? " [breaks the interface]" : "");
    }
    buf_text(out, list.count ? "\n" : "no differences\n");
}

/* Of each kind of change to a kind of subject, the first few are kept, and the rest counted. */
static changes abridge(changes list, buffer *out_counts) {
    enum { MOST_LISTED = 200, MOST_OF_A_KIND = 10 };
    changes kept = {0};
    strings kinds = {0};
    map counts = {0};
    if (list.count <= MOST_LISTED)
        return list;
    EACH(i, list) {
        const change *next = &list.at[i];
        const char *kind = str_format("%s: %s", next->subject, str_replace(next->what, "_", " "));
        size_t count = map_tally(&counts, kind);
        if (count <= MOST_OF_A_KIND || span_in(str_span(next->subject), " library device "))
            PUSH(kept, *next);
        else if (count == MOST_OF_A_KIND + 1)
            PUSH(kinds, kind);
    }
    if (kinds.count)
        buf_text(out_counts, "\nmore differences, which --all lists:\n");
    EACH(i, kinds)
        buf_format(out_counts, "  %9s  %s\n",
                   text_number(map_count(&counts, kinds.at[i]) - MOST_OF_A_KIND), kinds.at[i]);
    return kept;
}

static void write_json(buffer *out, changes list, const thresholds *given) {
    buf_text(out, "{\"changes\": [");
    EACH(i, list) {
        const change *next = &list.at[i];
        json_put_line(out, 1, NULL, "{");
        json_put_string(out, "library", next->library);
        json_put_string(out, "subject", next->subject);
        json_put_string(out, "name", next->name);
        json_put_string(out, "target", next->target);
        json_put_string(out, "what", next->what);
        if (next->numeric) {
            json_put_number(out, "before", next->old_number);
            json_put_number(out, "after", next->new_number);
        } else {
            json_put_string(out, "before", next->before);
            json_put_string(out, "after", next->after);
        }
        json_put_bool(out, "breaks", next->kinds & CHANGE_BREAK);
        json_put_string(out, "fails", verdict(next, given));
        buf_char(out, '}');
    }
    buf_text(out, "]}\n");
}

/* An image that cannot be read would pass every limit. */
static bool read_side(const char *path, const thresholds *given, reports *out) {
    bool limits = false;
    for (size_t i = 0; i < COUNT_OF(limited); i++)
        limits = limits || given->limits[i].text;
    TRY(operand_report(path, out));
    EACH(p, *out) {
        report *next = out->at[p];
        report_measure(next);
        EACH(i, next->images) {
            const report_image *holder = &next->images.at[i];
            if (holder->problem && (limits || !next->binary))
                return FAIL("%s: %s", path, holder->problem);
            if (holder->missing && limits)
                return FAIL("%s: %s is missing, so no limit on growth can be checked; install it",
                            path, holder->missing);
        }
    }
    return true;
}

static bool run(const arguments *given) {
    thresholds wanted = {0};
    reports before = {0}, after = {0};
    buffer out = {0}, counts = {0}, failures = {0};
    if (!parse_thresholds(given, &wanted))
        return command_misused();
    TRY(read_side(given->operands.at[0], &wanted, &before));
    TRY(read_side(given->operands.at[1], &wanted, &after));
    changes list = compare_reports(before, after);
    if (option_value(given, "--json"))
        write_json(&out, list, &wanted);
    else
        write_text(&out, option_value(given, "--all") ? list : abridge(list, &counts));
    printf("%s%s", buf_str(&out), buf_str(&counts));
    fflush(stdout);
    enum { MOST_SHOWN = 10 };
    size_t failed = 0;
    EACH(i, list) {
        const char *option = verdict(&list.at[i], &wanted);
        if (option && failed++ < MOST_SHOWN)
            buf_format(&failures, "\n  %s: %s: %s", option,
                       text_printable(subject_text(&list.at[i])),
                       text_printable(describe(&list.at[i])));
    }
    if (failed)
        return FAIL("%zu of the differences %s not allowed:%s%s", failed,
                    failed == 1 ? "is" : "are", failures.data,
                    failed > MOST_SHOWN ? "\n  ..." : "");
    return true;
}

static const command_option diff_options[] = {
    {.name = "json", .help = "print {\"changes\": [...]} for other programs"},
    {.name = "all", .help = "list every difference, even where there are more than 200"},
    {.name = "fail-on", .value = "WHAT,...", .help = "fail on these kinds of difference"},
    {.name = "max-register-growth",
     .value = "LIMIT",
     .help = "limit the growth of a kernel's registers, on every target"},
    {.name = "max-spill-growth",
     .value = "LIMIT",
     .help = "the same for its spills, in bytes; new code counts from 0"},
    {.name = "max-stack-growth", .value = "LIMIT", .help = "the same for its stack, in bytes"},
    {.name = "max-shared-growth",
     .value = "LIMIT",
     .help = "the same for its shared memory, in bytes"},
    {.name = "max-scratch-growth",
     .value = "LIMIT",
     .help = "the same for its scratch memory, in bytes"},
    {.name = "max-size-growth",
     .value = "LIMIT",
     .help = "limit the growth of a library, in bytes as stored"},
    {0},
};

const command diff_command = {
    .name = "diff",
    .usage = "OLD NEW [--json] [--fail-on WHAT,...] [--max-KIND-growth LIMIT]...",
    .summary = "Compare two builds: kernels, interface, registers, spills, size and coverage",
    .description =
        "OLD and NEW are any files that `kiln inspect` takes. Differences alone are no failure: "
        "only\n"
        "these options make them one. A LIMIT is a number, or a percentage such as 2.5%.\n",
    .options = diff_options,
    .notes = "The kinds that --fail-on takes:\n"
             "  break      something was removed, or its parameters changed\n"
             "  interface  the interface fingerprint differs, as it does with a new kernel\n"
             "  coverage   a GPU loses its images, falls back on JIT or needs a newer driver\n"
             "  change     anything differs\n",
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
