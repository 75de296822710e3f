#include "log.h"

#include "os.h"

#include <stdarg.h>
#include <stdio.h>

static kiln_log_function *listener;
static void *listener_context;

void kiln_set_log(kiln_log_function *function, void *context) {
    listener = function;
    listener_context = context;
}

void kiln_log(const char *format, ...) {
    const char *wanted = listener ? "1" : kiln_os_environment("KILN_LOG");
    if (!wanted || !*wanted || *wanted == '0')
        return;
    char line[KILN_ERROR_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (listener)
        listener(listener_context, line);
    else
        fprintf(stderr, "kiln: %s\n", line);
}
