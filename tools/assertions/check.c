#include "assertions.h"

#include "instructions.h"
#include "report.h"
#include "rules.h"

enum { MOST_SHOWN = 10 };

static bool conclude(strings broken) {
    strings shown = {broken.at, broken.count < MOST_SHOWN ? broken.count : MOST_SHOWN};
    return !broken.count || FAIL("%s%s", str_join(shown, "\n  and "),
                                 shown.count < broken.count
                                     ? str_format("\n  and %zu more", broken.count - shown.count)
                                     : "");
}

/* The first instruction that matches, or NULL. Kernels share most of theirs, so answers are kept.
 */
static const char *find(code_units reached, const char *pattern, map *answers,
                        const code_unit **out_holder) {
    EACH(u, reached) {
        *out_holder = reached.at[u];
        EACH(i, reached.at[u]->instructions) {
            const char *instruction = reached.at[u]->instructions.at[i],
                       *answer = map_get(answers, instruction);
            if (!answer) {
                answer = instruction_matches(pattern, instruction) ? "yes" : "";
                map_put(answers, instruction, answer);
            }
            if (*answer)
                return instruction;
        }
    }
    return NULL;
}

static void check_instructions(const assertion *rule, code_units reached, const char *kernel,
                               map *patterns, strings *broken) {
    EACH(i, rule->instructions) {
        const char *pattern = rule->instructions.at[i];
        const code_unit *holder = NULL;
        if (!map_get(patterns, pattern))
            map_put(patterns, pattern, NEW(map));
        const char *found = find(reached, pattern, map_get(patterns, pattern), &holder);
        if (!found && str_equal(rule->variable, "require"))
            PUSH(*broken,
                 str_format("kernel '%s' has no %s instruction (%s)", kernel, pattern, rule->text));
        if (found && str_equal(rule->variable, "forbid"))
            PUSH(*broken, str_format("kernel '%s' has the instruction %s%s (%s)", kernel, found,
                                     holder == reached.at[0] || !holder->symbol
                                         ? ""
                                         : str_format(", in the function '%s'",
                                                      name_of_symbol(holder->symbol->name).source),
                                     rule->text));
    }
}

bool assertions_check_ir(records recipe, const ir_module *ir, strings *matched) {
    const char *target = record_value(recipe, "target");
    assertions rules = {0};
    strings broken = {0};
    map patterns = {0};
    bool any = false;
    TRY(rules_read(recipe, &rules));
    EACH(r, rules)
        any = any || rule_covers_target(&rules.at[r], target);
    code_graph graph = any ? instructions_read(ir) : (code_graph){0};
    EACH(k, graph.kernels) {
        const char *symbol = graph.kernels.at[k]->symbol->name;
        symbol_name name = name_of_symbol(symbol);
        code_units reached = instructions_reach(&graph, graph.kernels.at[k]);
        EACH(r, rules)
            if (rule_meets(&rules.at[r], symbol, &name, target, matched))
                check_instructions(&rules.at[r], reached, name.source, &patterns, &broken);
    }
    return conclude(broken);
}

static void check_site(const report_site *place, assertions rules, strings *matched,
                       strings *broken) {
    static const char *const units[USAGE_COUNT] = {[USAGE_REGISTERS] = "registers",
                                                   [USAGE_SPILL_BYTES] = "bytes of spills",
                                                   [USAGE_STACK_BYTES] = "bytes of stack",
                                                   [USAGE_SHARED_BYTES] =
                                                       "bytes of static shared memory"};
    const assertion *last[USAGE_COUNT] = {0};
    EACH(r, rules)
        if (rule_meets(&rules.at[r], place->symbol, &place->owner->spelled, place->image->target,
                       matched))
            last[rules.at[r].capped] = &rules.at[r];
    for (usage_kind kind = 0; kind < USAGE_COUNT; kind++) {
        uint32_t figure = place->usage.of[kind];
        if (!last[kind] || figure <= last[kind]->most)
            continue;
        const char
            *amount = figure == KILN_NONE ? "an unknown number of" : str_format("%u", figure),
            *hint =
                figure == KILN_NONE && kind == USAGE_SPILL_BYTES
                    ? "; its image does not tell spills from other stack, so cap the stack instead"
                    : "";
        PUSH(*broken, str_format("kernel '%s' has %s %s for %s, and may have %u (%s)%s",
                                 place->owner->name, amount, units[kind], place->image->target,
                                 last[kind]->most, last[kind]->text, hint));
    }
}

bool assertions_check_caps(records recipe, kiln_view *view, const char *source, strings *matched) {
    assertions rules = {0}, caps = {0};
    strings broken = {0};
    TRY(rules_read(recipe, &rules));
    EACH(r, rules)
        if (rules.at[r].capped != USAGE_COUNT)
            PUSH(caps, rules.at[r]);
    if (!caps.count)
        return true;
    report *built = report_open(view);
    report_measure(built);
    EACH(k, built->kernels)
        EACH(s, built->kernels.at[k]->sites)
            check_site(built->kernels.at[k]->sites.at[s], caps, matched, &broken);
    return conclude(broken) || FAIL_IN(source);
}
