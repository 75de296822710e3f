/* Failure in the command: a function returns false, having said why where the cause is known.
 * Each thread has its own message. */
#ifndef SUPPORT_FAIL_H
#define SUPPORT_FAIL_H

#include <stdbool.h>

void fail_set(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *fail_message(void);

#define FAIL(...) (fail_set(__VA_ARGS__), false)

/* Names the file or step in front of the message that is already there. */
#define FAIL_IN(where) FAIL("%s: %s", where, fail_message())

#define TRY(call)         \
    do {                  \
        if (!(call))      \
            return false; \
    } while (0)

#endif
