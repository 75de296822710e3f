/* Runs other programs directly, never through a shell, so arguments stay text. */
#ifndef BUILD_PROCESS_H
#define BUILD_PROCESS_H

#include "fail.h"
#include "text.h"

/* With `output`, the program's stdout and stderr go there instead of to ours. */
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
