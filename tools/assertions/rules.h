/* A rule is a word of the form [KERNEL][@TARGET]=VALUE, or VALUE alone. */
#ifndef ASSERTIONS_RULES_H
#define ASSERTIONS_RULES_H

#include "record.h"
#include "usage.h"

typedef struct {
    const char *variable; /* "require", "max_registers" */
    const char *text;     /* as in messages: "demo.require: the rule 'k=wgmma'" */
    const char *kernel, *target;
    strings instructions;
    usage_kind capped; /* USAGE_COUNT in a rule about instructions */
    uint32_t most;
} assertion;

typedef VEC(assertion) assertions;

/* The rules that assertions_configure_* put in a recipe. */
bool rules_read(records recipe, assertions *out);

bool rule_covers_target(const assertion *rule, const char *name);

/* Whether the rule is about this kernel and target. If so, it is added to `matched`. */
bool rule_meets(const assertion *rule, const char *symbol, const symbol_name *name,
                const char *target, strings *matched);

#endif
