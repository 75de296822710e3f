/* A compiler lists the headers that it read, but not the paths where it looked first and found
 * nothing, and a new file at one of those would change the result. This works them out from the
 * #include lines and the search path. It ignores #if, so it may find more than the compiler tried.
 */
#ifndef STEP_LOOKUPS_H
#define STEP_LOOKUPS_H

#include "inputs.h"

typedef struct {
    strings files;    /* that the compiler read, the source first */
    strings search;   /* the folders, in order */
    strings unplaced; /* those among them whose real place in the order is not known */
    strings forced;   /* the names after -include */
    strings command;  /* the compiler's, which tells the user's folders from its own */
} compiler_reads;

typedef struct {
    step_inputs inputs; /* the files have no hash or status yet */
    strings unread;     /* files that would have hidden a header if they had been there in time */
} lookups;

lookups lookups_find(const compiler_reads *reads);

/* Whether a path is relative or below the project's folder. Steps share the inputs that are not. */
bool path_is_in_project(const char *path);

#endif
