/* A line on the terminal that shows how far long work has got. */
#ifndef CMD_PROGRESS_H
#define CMD_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *label;
    bool shown;
} progress;

/* Whether stderr is a terminal. If it is not, nothing here prints. */
bool progress_is_watched(void);

/* `meter` is a progress. */
void progress_show(void *meter, uint64_t done, uint64_t total);
void progress_clear(progress *meter);

#endif
