/* The differences between two builds. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "report.h"

enum {
    CHANGE_INTERFACE = 1, /* the interface fingerprint differs */
    CHANGE_BREAK = 2,     /* code that was written for the old build may not work with the new */
    CHANGE_COVERAGE = 4,  /* a device is served worse */
    CHANGE_ANY = 8
};

typedef struct {
    const char *library;
    const char *subject; /* library, kernel, variant, tuning, global, image or device */
    const char *name;
    const char *target;         /* or NULL; for tuning, the device and shape */
    const char *what;           /* "added", "removed", or the property that changed */
    const char *before, *after; /* NULL where there is nothing to show */
    bool numeric;
    uint64_t old_number, new_number;
    unsigned kinds;
} change;

typedef VEC(change) changes;

/* Packs are paired by name, unless each side has only one. */
changes compare_reports(reports before, reports after);

#endif
