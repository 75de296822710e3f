/* The calling thread's error message. */
#ifndef KILN_ERROR_H
#define KILN_ERROR_H

#include "kiln.h"

#define KILN_ERROR_BYTES 2048

/* To mingw's gcc, "printf" is Microsoft's, which has no %zu; the loader is built with mingw's own.
 */
#if defined(__MINGW32__) && !defined(__clang__)
#define KILN_MESSAGE __attribute__((cold, format(gnu_printf, 1, 2)))
#else
#define KILN_MESSAGE __attribute__((cold, format(printf, 1, 2)))
#endif

void kiln_error_set(const char *format, ...) KILN_MESSAGE;
void kiln_error_append(const char *format, ...) KILN_MESSAGE;

/* Says where the failure happened, in front of the message that says what it was. */
void kiln_error_prepend(const char *format, ...) KILN_MESSAGE;

/* For a call that may pass over failures on its way, and must leave the message alone if it
 * succeeds. */
typedef struct {
    char text[KILN_ERROR_BYTES];
} kiln_saved_error;
void kiln_error_save(kiln_saved_error *out);
kiln_status kiln_error_restore_if_ok(const kiln_saved_error *saved, kiln_status status);

#define KILN_FAIL(status, ...) (kiln_error_set(__VA_ARGS__), (status))
#define KILN_NO_MEMORY() KILN_FAIL(KILN_ERROR_MEMORY, "out of host memory")

#define KILN_FORKED                                                                          \
    "the driver was started before this process was forked, and cannot be used in it; fork " \
    "before opening a GPU, or exec"

#define KILN_TRY(call)                   \
    do {                                 \
        kiln_status try_status = (call); \
        if (try_status != KILN_OK)       \
            return try_status;           \
    } while (0)

#define KILN_REQUIRE(condition)                                                                 \
    do {                                                                                        \
        if (!(condition))                                                                       \
            return KILN_FAIL(KILN_ERROR_ARGUMENT, "%s: a required argument is NULL", __func__); \
    } while (0)

#endif
