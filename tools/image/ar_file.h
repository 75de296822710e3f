/* The members of a static library, with GNU's and BSD's long names. */
#ifndef IMAGE_AR_FILE_H
#define IMAGE_AR_FILE_H

#include "cursor.h"
#include "fail.h"

typedef struct {
    const char *name;
    span bytes; /* aligned to 2 only */
} ar_member;

typedef VEC(ar_member) ar_members;

/* True for a thin archive too, which ar_parse explains. */
bool ar_is_archive(span bytes);

/* Leaves out the symbol index and the table of names. */
bool ar_parse(span bytes, ar_members *out);

#endif
