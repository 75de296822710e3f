#ifndef MAIN_MANUALS_H
#define MAIN_MANUALS_H

#include "command.h"

/* Writes the manual pages and completions. kiln's own build runs it, so --help leaves it out. */
extern const command manuals_command;

#endif
