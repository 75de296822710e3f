/* Words for what a launcher supplies, and for the tuning table. */
#include "report.h"

#include "table.h"

#include <inttypes.h>

strings traits_hidden(const launch_traits *traits) {
    strings names = {0};
    for (const char *letter = traits->hidden; *letter; letter++)
        PUSH(names, *letter == KILN_HIDDEN_SCRATCH ? "scratch"
                    : *letter == KILN_HIDDEN_GRID  ? "grid"
                    : *letter == KILN_HIDDEN_NULL  ? "null"
                                                   : "unknown");
    return names;
}

const char *traits_launch(const launch_traits *traits) {
    strings phrases = {0};
    if (traits->record.block_threads)
        PUSH(phrases,
             str_format("%u threads, %s bytes of dynamic shared memory",
                        traits->record.block_threads, text_number(traits->record.shared_bytes)));
    if (traits->record.cluster > 1)
        PUSH(phrases, str_format("clusters of %u", traits->record.cluster));
    if (traits->record.flags & KILN_TRAIT_COOPERATIVE)
        PUSH(phrases, "cooperative");
    if (traits->record.flags & KILN_TRAIT_PROGRAMMATIC)
        PUSH(phrases, "programmatic");
    if (*traits->hidden)
        PUSH(phrases, str_format("hidden arguments (%s)", str_join(traits_hidden(traits), ", ")));
    return str_join(phrases, ", ");
}

const char *traits_rules(const launch_traits *traits) {
    strings phrases = {0};
    EACH(i, traits->rules)
        PUSH(phrases, str_format("argument %u a multiple of %u", traits->rules.at[i].param,
                                 traits->rules.at[i].divisor));
    return str_join(phrases, ", ");
}

strings traits_lines(const launch_traits *traits) {
    strings lines = {0}, plan = str_split(traits->plan, "\n");
    if (*traits_launch(traits))
        PUSH(lines, str_format("launch: %s", traits_launch(traits)));
    if (traits->rules.count)
        PUSH(lines, str_format("needs: %s", traits_rules(traits)));
    if (traits->record.scratch_bytes)
        PUSH(lines,
             str_format("scratch: %s bytes a block, aligned to %u",
                        text_number(traits->record.scratch_bytes), traits->record.scratch_align));
    EACH(i, plan)
        PUSH(lines, str_format("  %s", plan.at[i]));
    return lines;
}

strings traits_after_site(const report_symbol *kernel, size_t index) {
    strings lines = traits_lines(kernel->sites.at[index]->traits);
    bool repeated = index + 1 < kernel->sites.count &&
                    str_equal(str_join(lines, "\n"),
                              str_join(traits_lines(kernel->sites.at[index + 1]->traits), "\n"));
    return repeated ? (strings){0} : lines;
}

const launch_traits *traits_of_most_scratch(const report_symbol *kernel) {
    const launch_traits *most = kernel->sites.at[0]->traits;
    EACH(i, kernel->sites)
        if (kernel->sites.at[i]->traits->record.scratch_bytes > most->record.scratch_bytes)
            most = kernel->sites.at[i]->traits;
    return most;
}

const char *tuned_case(const tuned_choice *choice) {
    strings shape = {0};
    EACH(i, choice->shape)
        PUSH(shape, str_format("%" PRIu64, choice->shape.at[i]));
    return str_format("%s (%s), shape %s", choice->device, choice->architecture,
                      shape.count ? str_join(shape, "x") : "any");
}
