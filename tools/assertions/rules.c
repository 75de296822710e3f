#include "rules.h"

#include "assertions.h"
#include "toolchain.h"

#include <stdlib.h>

static const struct {
    const char *name;
    usage_kind capped;
} variables[] = {
    {"require", USAGE_COUNT},           {"forbid", USAGE_COUNT},
    {"max_registers", USAGE_REGISTERS}, {"max_spills", USAGE_SPILL_BYTES},
    {"max_stack", USAGE_STACK_BYTES},   {"max_shared", USAGE_SHARED_BYTES},
};

static bool parse_value(const char *value, assertion *out) {
    if (out->capped != USAGE_COUNT) {
        out->most = (uint32_t)strtoul(value, NULL, 10);
        return (*value && !value[strspn(value, "0123456789")] && strlen(value) < 10) ||
               FAIL("%s must end in a number, as in gemm@sm_90a=128", out->text);
    }
    out->instructions = str_split(value, ",");
    bool sound = out->instructions.count && !strpbrk(value, "@<>()\"'");
    EACH(i, out->instructions)
        sound = sound && *out->instructions.at[i] != '.' && !is_digit(*out->instructions.at[i]);
    return sound || FAIL("%s must end in instructions, with no blanks or quotes, as in "
                         "gemm@sm_90a=wgmma,setmaxnreg",
                         out->text);
}

static bool parse_rule(const char *library_name, size_t variable, const char *word,
                       assertion *out) {
    const char *equals = strrchr(word, '='), *selector = str_slice(word, equals ? equals : word),
               *at = strrchr(selector, '@');
    *out = (assertion){
        .variable = variables[variable].name,
        .text = str_format("%s.%s: the rule '%s'", library_name, variables[variable].name, word),
        .kernel = at ? str_slice(selector, at) : selector,
        .target = at ? str_lower(at + 1) : "*",
        .capped = variables[variable].capped};
    out->kernel = *out->kernel ? out->kernel : "*";
    if (equals == word)
        return FAIL("%s starts with '='; write a rule without blanks", out->text);
    return parse_value(equals ? equals + 1 : word, out);
}

bool rules_read(records recipe, assertions *out) {
    for (size_t v = 0; v < COUNT_OF(variables); v++) {
        strings words = record_values(recipe, variables[v].name);
        EACH(i, words) {
            assertion next;
            TRY(parse_rule(record_value(recipe, "asserted"), v, words.at[i], &next));
            PUSH(*out, next);
        }
    }
    return true;
}

static bool configure(recipe_draft *draft, bool caps_too) {
    assertions checked = {0};
    recipe_put(draft, "asserted", STRINGS(draft->from->library));
    for (size_t v = 0; v < COUNT_OF(variables); v++)
        if (caps_too || variables[v].capped == USAGE_COUNT)
            recipe_put(draft, variables[v].name,
                       str_split(recipe_text(draft, variables[v].name), " \t\r\n"));
    return rules_read(record_parse(buf_span(&draft->text)), &checked);
}

bool assertions_configure_ir(recipe_draft *draft) {
    return configure(draft, false);
}

bool assertions_configure_library(recipe_draft *draft) {
    recipe_setting(draft, "targets");
    recipe_setting(draft, "skip");
    EACH(i, draft->from->targets)
        recipe_put(draft, "built-targets", STRINGS(draft->from->targets.at[i].name));
    recipe_put(draft, "skipped-targets", draft->from->skipped);
    return configure(draft, true);
}

/* Rules are about the targets whose IR and figures kiln can read, and PTX has no figures to cap. */
bool rule_covers_target(const assertion *rule, const char *name) {
    kiln_target target;
    if (!kiln_target_parse(name, &target) || !toolchain_reads_ir(target.vendor))
        return false;
    if (target.ptx && rule->capped != USAGE_COUNT)
        return false;
    return target_pattern_matches(rule->target, &target);
}

bool rule_meets(const assertion *rule, const char *symbol, const symbol_name *name,
                const char *target, strings *matched) {
    if (!rule_covers_target(rule, target) || !name_matches(rule->kernel, symbol, name))
        return false;
    if (!strings_have(*matched, rule->text))
        PUSH(*matched, rule->text);
    return true;
}

static bool covers_any(const assertion *rule, strings targets) {
    EACH(i, targets)
        if (rule_covers_target(rule, targets.at[i]))
            return true;
    return false;
}

bool assertions_check_matched(records recipe, strings matched) {
    strings built = record_values(recipe, "built-targets");
    assertions rules = {0};
    TRY(rules_read(recipe, &rules));
    EACH(i, rules) {
        const assertion *rule = &rules.at[i];
        bool on_ir = rule->capped == USAGE_COUNT;
        if (strings_have(matched, rule->text))
            continue;
        if (covers_any(rule, built))
            return FAIL("%s matches no kernel%s; check its spelling, and "
                        "write '?' for a blank",
                        rule->text, on_ir ? " that is built from source or IR" : "");
        if (!covers_any(rule, record_values(recipe, "skipped-targets")))
            return FAIL(
                "%s matches no kernel, as it covers none of the targets (%s); it can be about %s",
                rule->text, str_join(built, " "),
                on_ir ? "sm_, compute_ and gfx targets" : "sm_ and gfx targets");
    }
    return true;
}
