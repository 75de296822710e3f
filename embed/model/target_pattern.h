/* Targets as people type them: kiln's names, PyTorch's (8.6+PTX, Ampere) and CMake's (86-real).
 * Every setting and command that takes a target or a pattern reads it here. */
#ifndef EMBED_TARGET_PATTERN_H
#define EMBED_TARGET_PATTERN_H

#include "fail.h"
#include "target.h"
#include "text.h"

typedef VEC(kiln_target) target_list;

/* Splits a list at blanks, commas, semicolons and quotes. */
strings targets_split(const char *text);

/* Appends the targets that one word stands for: "8.6+PTX" is sm_86 and compute_86. */
bool target_word_parse(const char *word, target_list *out);

/* Why a word that vendors' lists hold stands for no target of kiln's, or NULL for other words. */
const char *target_word_left_out(const char *word);

/* "Did you mean sm_90? " for a word that is close to a real target's name but is none; else "". */
const char *targets_suggestion(const char *word);

/* A pattern is a target in any spelling, "all", or one of kiln's names with the wildcards '*', '%',
 * '?' and '[...]'. An AMD processor stands for itself with any features. */
bool target_pattern_check(const char *pattern);

/* False also for a pattern that target_pattern_check refuses. */
bool target_pattern_matches(const char *pattern, const kiln_target *target);

#endif
