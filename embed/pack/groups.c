/* Which targets go in which file. */
#include "parts.h"

#include "target_pattern.h"

static bool is_file_name(const char *name) {
    for (const char *c = name; *c; c++)
        if (!is_word_char(*c) && *c != '-' && *c != '+')
            return false;
    return *name;
}

bool groups_parse(strings words, target_groups *out) {
    EACH(i, words) {
        const char *word = words.at[i], *equals = strchr(word, '=');
        target_group group = {equals ? str_slice(word, equals) : NULL,
                              str_split(str_lower(equals ? equals + 1 : word), ",")};
        if (!group.patterns.count || (equals && !is_file_name(group.name)))
            return FAIL("'%s' is no group of targets; write a pattern such as sm_9*, or "
                        "NAME=PATTERN,PATTERN with letters, digits, '_', '-' and '+' in the name",
                        word);
        EACH(p, group.patterns)
            TRY(target_pattern_check(group.patterns.at[p]));
        PUSH(*out, group);
    }
    return true;
}

const char *groups_find(target_groups groups, const kiln_target *target) {
    EACH(g, groups)
        EACH(p, groups.at[g].patterns)
            if (target_pattern_matches(groups.at[g].patterns.at[p], target))
                return groups.at[g].name ? groups.at[g].name
                                         : str_replace(kiln_target_name(target).text, ":", "_");
    return NULL;
}

static bool check_pattern(const char *pattern, const library *lib) {
    strings targets = {0};
    EACH(m, lib->modules) {
        EACH(i, lib->modules.at[m]->images) {
            const kiln_target *target = &lib->modules.at[m]->images.at[i]->target;
            if (target_pattern_matches(pattern, target))
                return true;
            if (!strings_have(targets, kiln_target_name(target).text))
                PUSH(targets, str_format("%s", kiln_target_name(target).text));
        }
    }
    return FAIL("'%s' matches no target of library '%s', which has %s", pattern, lib->name,
                str_join(targets, " "));
}

bool groups_check(target_groups groups, const library *lib) {
    EACH(g, groups)
        EACH(p, groups.at[g].patterns)
            TRY(check_pattern(groups.at[g].patterns.at[p], lib));
    return true;
}
