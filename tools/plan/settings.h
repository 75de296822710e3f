/* A library's Make variables, as kiln.mk hands them over: a word such as ":flags:" starts a list.
 * Flags pass through the shell, so they are quoted as in any Makefile. */
#ifndef BUILD_SETTINGS_H
#define BUILD_SETTINGS_H

#include "fail.h"
#include "record.h"
#include "../toolchain/targets.h"

typedef struct {
    records lists;
    const char *library, *folder;
    build_targets targets;
    strings skipped;  /* the targets of vendors in KILN_SKIP */
    strings unlinked; /* the PTX targets, if these sources are relocatable */
    bool limited;     /* the source's own list leaves some targets out */
} settings;

/* Also puts the ":env:" list into the environment. */
bool settings_parse(strings words, settings *out);

/* Splits <name>.config at blanks outside quotes and brackets, into sorted KEY=value pairs. */
bool settings_parse_config(const char *text, strings *out);

/* Anything but nothing, 0, no, false and off. */
bool settings_is_on(const char *value);

#endif
