/* What --help prints. */
#ifndef MAIN_HELP_H
#define MAIN_HELP_H

#include "command.h"

#include <stdio.h>

#define HELP_SUMMARY \
    "Builds GPU kernels ahead of time, embeds them in programs, and shrinks binaries"
#define HELP_EXIT_STATUS \
    "The exit status is 0 on success, 1 for bad input or a failed check, and 2 for bad usage."

typedef VEC(const command *) command_list;

/* The users' commands, then the build's steps. */
command_list help_all_commands(void);

/* Such as "-o, --output FILE". */
const char *help_option_label(const command_option *option);

void help_print_overview(FILE *out);
void help_print_command(const command *which);

#endif
