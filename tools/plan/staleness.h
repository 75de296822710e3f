/* Which recipes and steps Make must run whatever the files' times say. Writes nothing. */
#ifndef PLAN_STALENESS_H
#define PLAN_STALENESS_H

#include "graph.h"

/* Answers are remembered, since many steps ask the same. All zeros is a fresh one. */
typedef struct {
    map recipes, inputs, shared;
} staleness;

bool recipe_is_stale(staleness *known, const source_group *group, const char *path);

/* Reads the steps' records, and marks the stale steps and all that follow from them. */
void staleness_judge(staleness *known, planned_steps steps);

#endif
