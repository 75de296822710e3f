/* A Python wheel in memory: a zip file whose RECORD lists every other file with its hash. */
#ifndef IMPORT_WHEEL_H
#define IMPORT_WHEEL_H

#include "fail.h"
#include "text.h"

#include <time.h>

typedef struct {
    const char *path;
    uint64_t index; /* in the zip file */
} wheel_member;

typedef struct {
    struct zip *zip;
    struct zip_source *source;
    VEC(wheel_member) members; /* the files that it had when it was opened */
    const char *info_folder;   /* "ext-1.0.dist-info" */
    time_t time;               /* the RECORD's, which new files get, so that results repeat */
    strings record;            /* the rows of the files that were put in */
    strings replaced;          /* and their paths */
} wheel;

bool wheel_starts(span bytes);

/* The wheel lasts as long as the command's memory does. */
bool wheel_open(span bytes, wheel **out);

/* An empty wheel. */
bool wheel_create(const char *info_folder, time_t time, wheel **out);

/* NULL if there is no such file. */
const wheel_member *wheel_find(const wheel *from, const char *path);

/* Up to `most` bytes from the start of a file, aligned to 16 and followed by a NUL. */
bool wheel_read(const wheel *from, const wheel_member *member, uint64_t most, span *out);

/* Where pip puts a file, relative to site-packages. NULL if it goes to another folder. */
const char *wheel_installed_path(const char *path);

/* Adds a file with these permissions, or replaces one, which keeps its own. `bytes` must last. */
bool wheel_put(wheel *to, const char *path, span bytes, unsigned mode);

/* Writes the RECORD, drops any signature of the old one, and gives the zip file. Files that were
 * not replaced keep their compressed bytes. The wheel is of no more use. */
bool wheel_finish(wheel *of, span *out);

#endif
