/* The settings that some of a library's sources share, from which their recipes are written. */
#ifndef TOOLCHAIN_SETTINGS_H
#define TOOLCHAIN_SETTINGS_H

#include "fail.h"
#include "record.h"
#include "targets.h"

typedef struct {
    records lists; /* a record for each setting: its key, then its words */
    const char *library, *folder;
    build_targets targets;
    strings skipped;  /* the targets of vendors in KILN_SKIP */
    strings unlinked; /* the PTX targets, if these sources are relocatable */
    bool limited;     /* the source's own list leaves some targets out */
} settings;

/* Splits <name>.config at blanks outside quotes and brackets, into sorted KEY=value pairs. */
bool settings_parse_config(const char *text, strings *out);

/* Anything but nothing, 0, no, false and off. */
bool settings_is_on(const char *value);

#endif
