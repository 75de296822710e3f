#include "progress.h"

#include "table.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

bool progress_is_watched(void) {
    return isatty(STDERR_FILENO);
}

void progress_show(void *meter, uint64_t done, uint64_t total) {
    progress *state = meter;
    if (!progress_is_watched())
        return;
    /* A line that wrapped could not be written over. */
    fprintf(stderr, CLEAR_LINE "%.40s: compressed %s of %s", text_printable(state->label),
            text_percent(done, total), text_size(total));
    state->shown = true;
}

void progress_clear(progress *meter) {
    if (meter->shown)
        fputs(CLEAR_LINE, stderr);
    meter->shown = false;
}
