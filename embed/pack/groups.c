/* Which targets go in which file. */
#include "parts.h"

#include <fnmatch.h>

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
        PUSH(*out, group);
    }
    return true;
}

static bool matches(const char *pattern, const kiln_target *target) {
    kiln_target exact;
    if (kiln_target_parse(pattern, &exact)) /* its features may be in any order */
        pattern = str_format("%s", kiln_target_name(&exact).text);
    return str_equal(pattern, "all") || fnmatch(pattern, kiln_target_name(target).text, 0) == 0 ||
           str_equal(pattern, target->processor);
}

const char *groups_find(target_groups groups, const kiln_target *target) {
    EACH(g, groups)
        EACH(p, groups.at[g].patterns)
            if (matches(groups.at[g].patterns.at[p], target))
                return groups.at[g].name ? groups.at[g].name
                                         : str_replace(kiln_target_name(target).text, ":", "_");
    return NULL;
}

static bool check_pattern(const char *pattern, const library *lib) {
    strings targets = {0};
    EACH(m, lib->modules) {
        EACH(i, lib->modules.at[m]->images) {
            const kiln_target *target = &lib->modules.at[m]->images.at[i]->target;
            if (matches(pattern, target))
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

bool groups_compress(target_groups groups, module *of, compression level) {
    map by_name = {0};
    VEC(module *) shares = {0};
    EACH(i, of->images) {
        const char *name = groups_find(groups, &of->images.at[i]->target);
        module *share = map_get(&by_name, name ? name : "");
        if (!share) {
            share = NEW(module);
            map_put(&by_name, name ? name : "", share);
            PUSH(shares, share);
        }
        PUSH(share->images, of->images.at[i]);
    }
    EACH(i, shares)
        TRY(module_compress(shares.at[i], level));
    return true;
}
