/* The targets of a build. target_pattern.h reads their spellings; this adds the words whose meaning
 * depends on the machine. */
#ifndef TOOLCHAIN_TARGETS_H
#define TOOLCHAIN_TARGETS_H

#include "target_pattern.h"

typedef struct {
    kiln_target target;
    const char *name;   /* "gfx90a:xnack-" */
    const char *folder; /* "gfx90a_xnack-": Make cannot have a colon in a file name */
    const char *leader; /* the folder of the target whose front-end run it uses */
} build_target;

typedef VEC(build_target) build_targets;

/* Appends the list's targets, less repeats. `native` starts the drivers. `all` and `all-major`
 * depend on a library's toolkit, so the caller replaces them first, by targets_of_toolkit. */
bool settings_parse_targets(const char *text, build_targets *out);

/* As target_pattern_matches, but a bad pattern fails, and `native` is a pattern too. */
bool targets_match(const char *pattern, const build_target *target, bool *out);

bool targets_need_toolkit(const char *word);

/* What `word` stands for, given a toolchain's list of its architectures. */
const char *targets_of_toolkit(const char *word, const char *listing);

#endif
