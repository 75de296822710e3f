/* Reads a subcommand's command line, by its table of options. */
#ifndef MAIN_OPTIONS_H
#define MAIN_OPTIONS_H

#include "command.h"

size_t options_count(const command *which);
bool options_is_help(const char *word);

/* In both, argv[0] is the subcommand's name. */
bool options_ask_for_help(int argc, char **argv);
bool options_parse(const command *which, int argc, char **argv, arguments *out);

#endif
