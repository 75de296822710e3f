/* For "Did you mean ...?" */
#ifndef SUPPORT_SPELLING_H
#define SUPPORT_SPELLING_H

#include <stddef.h>

/* Only this many letters of a word are compared. */
enum { LONGEST_TYPO = 40 };

/* Counts insertions, deletions, changes and swaps of neighbours. */
size_t spelling_distance(const char *a, const char *b);

#endif
