#include "misspelt.h"

#include "setting_table.h"
#include "spelling.h"

#define GLOBAL_PREFIX "KILN_"

enum { FAR = 100, SHORTEST_WITH_ONE_SLIP = 4, SHORTEST_WITH_TWO_SLIPS = 7 };

/* The number of slips that turn `name` into `typed`, or FAR. A long name with an ending added or
 * dropped, such as "compression" or "max_reg", counts as two. */
static size_t slips(const char *typed, const char *name) {
    typed = str_lower(typed);
    name = str_lower(name);
    size_t length = strlen(name), count = spelling_distance(typed, name);
    size_t allowed = length >= SHORTEST_WITH_TWO_SLIPS ? 2 : length >= SHORTEST_WITH_ONE_SLIP;
    if (count <= allowed)
        return count;
    bool longer = str_starts(typed, name) && !strchr(typed + length, '_');
    bool shorter = str_starts(name, typed) && strlen(typed) >= SHORTEST_WITH_TWO_SLIPS;
    return allowed == 2 && (longer || shorter) ? 2 : FAR;
}

static const setting *nearest_setting(const char *typed, bool global) {
    const setting *nearest = NULL;
    size_t least = FAR;
    for (size_t i = 0; i < setting_count; i++) {
        const setting *next = &setting_table[i];
        if (global ? !str_starts(next->name, GLOBAL_PREFIX) : setting_is_global(next))
            continue;
        size_t count = slips(typed, next->name + (global ? strlen(GLOBAL_PREFIX) : 0));
        if (count < least) {
            least = count;
            nearest = next;
        }
    }
    return nearest;
}

static const char *suggest(const char *variable, const char *owner, const char *name) {
    return str_format("%s is not a setting, and has no effect. Did you mean %s%s%s?", variable,
                      owner, *owner ? "." : "", name);
}

/* `variable` is <library>.<name>. */
static const char *check_for_library(const char *variable, const char *library, const char *name) {
    const setting *meant = nearest_setting(name, false);
    if (!meant)
        return NULL;
    if (!setting_is_for_library(meant))
        return suggest(variable, str_format("%s.<source>", library), meant->name);
    return str_equal(meant->name, name) ? NULL : suggest(variable, library, meant->name);
}

/* `variable` is <library>.<source>.<name>. */
static const char *check_for_source(const make_variables *all, const char *variable,
                                    const char *library, const char *source, const char *name) {
    const setting *meant = nearest_setting(name, false);
    if (!meant ||
        (str_equal(meant->name, name) && setting_is_for_source(meant) && strchr(source, '.')))
        return NULL; /* a wrong file name here is an error, which source_groups.c reports */
    strings sources = variable_paths(all, str_format("%s.sources", library));
    EACH(i, sources) {
        bool exact = str_equal(sources.at[i], source);
        if (!exact && !str_starts(sources.at[i], str_format("%s.", source)))
            continue;
        if (!setting_is_for_source(meant))
            return suggest(variable, library, meant->name);
        if (!exact || !str_equal(meant->name, name))
            return suggest(variable, str_format("%s.%s", library, sources.at[i]), meant->name);
    }
    return NULL;
}

/* A library that only this run leaves out of KILN_LIBS has sources of its own. */
static const char *check_library_name(const make_variables *all, const char *variable,
                                      const char *typed, const char *rest) {
    strings libraries = variable_words(all, "KILN_LIBS");
    EACH(i, libraries) {
        bool both_exist = variable_is_set(all, str_format("%s.sources", typed)) &&
                          variable_is_set(all, str_format("%s.sources", libraries.at[i]));
        if (!both_exist && slips(typed, libraries.at[i]) != FAR)
            return suggest(variable, libraries.at[i], rest);
    }
    return NULL;
}

static const char *check(const make_variables *all, const char *variable) {
    const char *first_dot = strchr(variable, '.'), *last_dot = strrchr(variable, '.');
    if (!first_dot) {
        if (!str_starts(variable, GLOBAL_PREFIX) || setting_named(variable))
            return NULL;
        const setting *meant = nearest_setting(variable + strlen(GLOBAL_PREFIX), true);
        return meant ? suggest(variable, "", meant->name) : NULL;
    }
    const char *library = str_slice(variable, first_dot);
    if (!strings_have(variable_words(all, "KILN_LIBS"), library))
        return check_library_name(all, variable, library, first_dot + 1);
    if (first_dot == last_dot)
        return check_for_library(variable, library, last_dot + 1);
    return check_for_source(all, variable, library, str_slice(first_dot + 1, last_dot),
                            last_dot + 1);
}

strings misspelt_warnings(const make_variables *all) {
    strings warnings = {0};
    EACH(i, all->names) {
        const char *warning = check(all, all->names.at[i]);
        if (warning)
            PUSH(warnings, warning);
    }
    return warnings;
}
