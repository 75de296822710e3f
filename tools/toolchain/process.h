/* Runs other programs directly, never through a shell, so arguments stay text. */
#ifndef TOOLCHAIN_PROCESS_H
#define TOOLCHAIN_PROCESS_H

#include "fail.h"
#include "text.h"

typedef struct {
    strings argv;
    buffer *output; /* if not NULL, gets the program's stdout and stderr */
    strings unset;  /* the environment variables that it does not inherit */
} process_request;

typedef enum {
    PROCESS_SUCCEEDED,
    PROCESS_FAILED,     /* it ended with an exit status other than 0 */
    PROCESS_UNFINISHED, /* it could not start, or was killed */
} process_result;

/* Unless the program succeeds, the failure's message says what became of it. */
process_result process_run_with(const process_request *request);

/* The same for the usual case: whether it succeeded. */
bool process_run(strings argv, buffer *output);

/* The path of a program, searched for as the shell would, or NULL. */
const char *process_find(const char *name);

/* As one would type it into a shell, and the reverse. */
char *process_command_line(strings argv);
strings process_split(const char *line);

/* A path to this program. */
const char *process_self(void);

/* The folder that holds this kiln's bin/, lib/ and share/. */
const char *process_prefix(void);

#endif
