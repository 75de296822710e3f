#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[KILN_ERROR_BYTES];

const char *kiln_last_error(void) {
    return message;
}

void kiln_error_set(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
}

void kiln_error_append(const char *format, ...) {
    size_t used = strlen(message);
    va_list args;
    va_start(args, format);
    vsnprintf(message + used, sizeof message - used, format, args);
    va_end(args);
}

void kiln_error_prepend(const char *format, ...) {
    char cause[sizeof message];
    memcpy(cause, message, sizeof cause);
    va_list args;
    va_start(args, format);
    /* A long kernel name must not push the cause out of the buffer. */
    vsnprintf(message, sizeof message / 4, format, args);
    va_end(args);
    kiln_error_append(": %s", cause);
}

void kiln_error_save(kiln_saved_error *out) {
    memcpy(out->text, message, strlen(message) + 1);
}

kiln_status kiln_error_restore_if_ok(const kiln_saved_error *saved, kiln_status status) {
    if (status == KILN_OK)
        memcpy(message, saved->text, strlen(saved->text) + 1);
    return status;
}
