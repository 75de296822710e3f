/* A library's Make variables, as kiln.mk hands them over: a word such as ":flags:" starts a list.
 * Flags pass through the shell, so they are quoted as in any Makefile. */
#ifndef BUILD_SETTINGS_H
#define BUILD_SETTINGS_H

#include "fail.h"
#include "record.h"
#include "target.h"

typedef struct {
    kiln_target target;
    const char *name;   /* "gfx90a:xnack-" */
    const char *folder; /* "gfx90a_xnack-": Make cannot have a colon in a file name */
    const char *leader; /* the folder of the target whose front-end run it uses */
} build_target;

typedef VEC(build_target) build_targets;

typedef struct {
    records lists;
    const char *library, *folder;
    build_targets targets;
    strings skipped; /* the targets of vendors in KILN_SKIP */
} settings;

/* Also puts the ":env:" list into the environment. */
bool settings_parse(strings words, settings *out);

/* Splits <name>.config at blanks outside quotes and brackets, into sorted KEY=value pairs. */
bool settings_parse_config(const char *text, strings *out);

/* Takes kiln's spellings and PyTorch's and CMake's (9.0a, 8.0+PTX, 90-real); drops repeats. */
bool settings_parse_targets(const char *text, build_targets *out);

const char *vendor_name(kiln_vendor vendor);

#endif
