/* Target lists as people type them: kiln's names, PyTorch's, CMake's and nvcc's. */
#ifndef BUILD_TARGETS_H
#define BUILD_TARGETS_H

#include "fail.h"
#include "target.h"
#include "text.h"

typedef struct {
    kiln_target target;
    const char *name;   /* "gfx90a:xnack-" */
    const char *folder; /* "gfx90a_xnack-": Make cannot have a colon in a file name */
    const char *leader; /* the folder of the target whose front-end run it uses */
} build_target;

typedef VEC(build_target) build_targets;

/* Splits at blanks, commas, semicolons and quotes. */
strings targets_split(const char *text);

/* Appends the list's targets, less repeats. `native` starts the drivers. `all` and `all-major`
 * depend on a library's toolkit, so the caller replaces them first, by targets_of_toolkit. */
bool settings_parse_targets(const char *text, build_targets *out);

bool targets_need_toolkit(const char *word);

/* What `word` stands for, given the output of `nvcc --list-gpu-arch`. */
const char *targets_of_toolkit(const char *word, const char *listing);

/* "Did you mean sm_90? " for a word that is close to a real target's name but is none; else "". */
const char *targets_suggestion(const char *word);

#endif
