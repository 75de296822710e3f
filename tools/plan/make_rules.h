/* Writes the rules for every library in KILN_LIBS. They use a few variables of kiln.mk's. */
#ifndef PLAN_MAKE_RULES_H
#define PLAN_MAKE_RULES_H

#include "variables.h"

typedef struct {
    buffer text;
    strings warnings;
} make_rules;

/* A wrong setting becomes a rule that reports it, so that `make clean` still works. With `dry_run`
 * (make -n, -q or -t), no rule does anything that Make would carry out all the same. */
make_rules make_rules_write(const make_variables *all, bool dry_run);

#endif
