/* Runs a step only if the contents of its inputs changed, and records them afterwards. */
#ifndef STEP_TRACKING_H
#define STEP_TRACKING_H

#include "command.h"
#include "setting_table.h"

// clang-format off
#define TRACKING_OPTIONS \
    {.name = "launcher", .value = "WORDS", .help = "run the compiler behind this command"}, \
    {.name = "verbose", .help = "print the compiler's command line"}, \
    {.name = "quiet", .help = "do not print the line that names the step"}, \
    {.name = "why", .help = "add to that line what changed"}, \
    {.name = "always", .help = "do the work even if no input changed"}
// clang-format on

/* The inputs are the files that the command line names, and those that `work` reports below. A
 * second make that comes to the same step waits here for the first. */
bool track_step(step_kind kind, const arguments *given, bool (*work)(const arguments *));

void track_files(strings paths);

/* For a front end's run: `files` are those that it listed. Adds where it looked for them. */
void track_headers(const char *source, strings files, records recipe);

/* Whether the step was told to do all of its work again, as by make -B. */
bool tracking_always(void);

#endif
