#include "fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[16384];

void fail_set(const char *format, ...) {
    char next[sizeof message]; /* the arguments may point into the old message */
    va_list args;
    va_start(args, format);
    vsnprintf(next, sizeof next, format, args);
    va_end(args);
    /* A name out of a file must not steer the terminal. */
    for (char *c = next; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n' && *c != '\t')
            *c = '?';
    memcpy(message, next, strlen(next) + 1);
}

const char *fail_message(void) {
    return message;
}
