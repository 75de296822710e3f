/* What shrinking is asked for, and what comes of it. */
#ifndef SHRINK_RESULT_H
#define SHRINK_RESULT_H

#include "parts.h"

typedef struct {
    compression level;
    strings targets;      /* patterns; none keeps every image */
    target_groups beside; /* the images that go in files, or wheels, of their own */
    bool eager;           /* register every module when the binary is loaded */
    /* Optional. Tells how many of a binary's decoded bytes have been compressed. */
    void (*progress)(void *context, const char *binary, uint64_t done, uint64_t total);
    void *progress_context;
} shrink_options;

/* A file that belongs beside the output. */
typedef struct {
    const char *name;
    pieces contents;
    bool executable;
} companion_file;

typedef struct {
    const char *name; /* a wheel's member, or NULL for the input itself */
    uint64_t before, after;
    uint64_t code_before, code_after; /* of the device code that was moved, side files included */
    size_t modules;
} shrink_summary;

typedef struct {
    pieces contents; /* the input's own bytes if there was nothing to do */
    VEC(companion_file) companions;
    VEC(shrink_summary) shrunk;
    strings notes; /* what the user should know, a sentence each */
} shrink_result;

#endif
