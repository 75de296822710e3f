/* The command's work on every core, or on those that Make's jobserver grants. */
#ifndef EMBED_WORKERS_H
#define EMBED_WORKERS_H

#include <stdbool.h>
#include <stddef.h>

/* Makes kiln_parallel obey the Make that started this process, if one did. Only the first call does
 * anything; parallel_each makes it too. */
void workers_join_make(void);

/* Runs task(context, 0) to task(context, count - 1), several at once. After one fails no more
 * start, and the caller gets the message of the failure with the lowest index. */
bool parallel_each(size_t count, bool (*task)(void *context, size_t index), void *context);

#endif
