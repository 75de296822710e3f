#include "source_groups.h"

#include "setting_table.h"
#include "toolchain.h"

#define FINISHED_IMAGES " cubin hsaco co fatbin hipfb metallib "
#define HOLDERS_OF_IMAGES " json o a so "
#define LINKABLE " cu hip ptx ll bc "
#define LINKABLE_TEXT " cu hip ptx ll " /* among the device libraries, bitcode is a library */

typedef struct {
    const make_variables *all;
    sorted_sources *out;
    strings sources, missing_tuning_files;
    map listed, relocatable, has_settings;
} sorter;

static bool has_extension(const char *path, const char *extensions) {
    return span_in(str_span(path_extension(path)), extensions);
}

static source_kind kind_by_extension(const char *path) {
    span extension = str_span(path_extension(path));
    if (!extension.size)
        return SOURCE_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(toolchains); i++) {
        if (span_in(extension, toolchains[i]->sources))
            return SOURCE_COMPILED;
        if (span_in(extension, toolchains[i]->ir_sources))
            return SOURCE_IR;
    }
    if (span_is(extension, "py"))
        return SOURCE_TRITON;
    if (span_in(extension, FINISHED_IMAGES HOLDERS_OF_IMAGES))
        return SOURCE_FINISHED;
    return SOURCE_UNKNOWN;
}

source_kind source_kind_of(const char *path) {
    source_kind kind = kind_by_extension(path);
    /* A folder is Triton's cache. */
    if (kind == SOURCE_UNKNOWN && (strstr(path_base(path), ".so.") || file_is_folder(path)))
        return SOURCE_FINISHED;
    return kind;
}

const char *source_extensions(void) {
    buffer all = {0};
    strings unique = {0};
    for (size_t i = 0; i < COUNT_OF(toolchains); i++)
        buf_format(&all, " %s %s", toolchains[i]->sources, toolchains[i]->ir_sources);
    buf_text(&all, FINISHED_IMAGES);
    strings words = str_split(all.data, " ");
    EACH(i, words)
        if (!strings_have(unique, words.at[i]))
            PUSH(unique, words.at[i]);
    return str_format(" %s ", str_join(unique, " "));
}

static const char *with_dots(const char *extensions) {
    return str_format(".%s", str_join(str_split(extensions, " "), " ."));
}

const char *source_place(const char *source) {
    if (*source != '/' && !strstr(source, "../"))
        return source;
    return str_replace(*source == '/' ? str_format("_root%s", source) : source, "../", "_up/");
}

/* <library>.<name>, or with a source <library>.<source>.<name>. */
static const char *variable_for(const sorter *state, const char *source, const char *name) {
    if (source)
        return str_format("%s.%s.%s", state->out->library, source, name);
    return str_format("%s.%s", state->out->library, name);
}

static const char *text_of(const sorter *state, const char *source, const char *name) {
    return variable_text(state->all, variable_for(state, source, name));
}

static strings paths_of(const sorter *state, const char *name) {
    return variable_paths(state->all, variable_for(state, NULL, name));
}

static bool check_values(const sorter *state) {
    for (size_t i = 0; i < setting_count; i++) {
        const setting *next = &setting_table[i];
        if (setting_is_for_library(next))
            TRY(setting_check(next, variable_for(state, NULL, next->name),
                              text_of(state, NULL, next->name)));
    }
    return true;
}

static bool add_source(sorter *state, const char *path) {
    if (source_kind_of(path) == SOURCE_UNKNOWN)
        return FAIL("%s.sources: kiln cannot build '%s'. It takes %s .py %s and Triton's cache "
                    "folders, and no name with a space",
                    state->out->library, path, with_dots(source_extensions()),
                    with_dots(HOLDERS_OF_IMAGES));
    if (map_tally(&state->listed, path) == 1)
        PUSH(state->sources, path);
    return true;
}

/* A source among the device libraries is one more relocatable source. */
static bool list_sources(sorter *state) {
    strings sources = paths_of(state, "sources"), libraries = paths_of(state, "device_libs");
    if (!sources.count)
        return FAIL("%s.sources is empty; set it before including kiln.mk", state->out->library);
    EACH(i, sources)
        TRY(add_source(state, sources.at[i]));
    EACH(i, libraries) {
        if (has_extension(libraries.at[i], LINKABLE_TEXT)) {
            TRY(add_source(state, libraries.at[i]));
            map_tally(&state->relocatable, libraries.at[i]);
        } else {
            PUSH(state->out->device_libraries, libraries.at[i]);
        }
    }
    return true;
}

/* With any device library, every source is relocatable, unless <name>.relocatable chooses. */
static bool choose_relocatable(sorter *state) {
    const char *library = state->out->library;
    strings chosen = paths_of(state, "relocatable");
    EACH(i, chosen) {
        if (!map_count(&state->listed, chosen.at[i]) || !has_extension(chosen.at[i], LINKABLE))
            return FAIL("%s.relocatable: '%s' is none of the sources that can be linked (%s)",
                        library, chosen.at[i], with_dots(LINKABLE));
        map_tally(&state->relocatable, chosen.at[i]);
    }
    bool all = *text_of(state, NULL, "device_libs") &&
               !variable_is_set(state->all, variable_for(state, NULL, "relocatable"));
    EACH(i, state->sources) {
        const char *source = state->sources.at[i];
        if (all && has_extension(source, LINKABLE))
            map_tally(&state->relocatable, source);
        if (map_count(&state->relocatable, source))
            PUSH(state->out->relocatable, source);
    }
    if (state->out->device_libraries.count && !state->out->relocatable.count)
        return FAIL("%s.device_libs: no source is relocatable, so nothing links them; list some "
                    "in %s.relocatable",
                    library, library);
    return true;
}

static bool is_assertion(const setting *which) {
    return str_starts(which->name, "max_") || span_in(str_span(which->name), " require forbid ");
}

static bool add_own_setting(sorter *state, const char *source, const setting *which) {
    const char *library = state->out->library;
    if (kind_by_extension(source) == SOURCE_UNKNOWN && !map_count(&state->listed, source))
        return true;
    if (is_assertion(which))
        return FAIL("%s.%s cannot have assertions of its own; name its kernels in the library's "
                    "rules",
                    library, source);
    if (!setting_is_for_source(which))
        return true;
    if (!map_count(&state->listed, source))
        return FAIL("%s.%s has variables of its own but is no source; spell it as %s.sources does",
                    library, source, library);
    if (str_starts(which->name, "variants") && map_count(&state->relocatable, source))
        return FAIL("%s.%s.variants: relocatable sources share one module and so its variants; "
                    "set %s.variants",
                    library, source, library);
    if (source_kind_of(source) == SOURCE_FINISHED && *text_of(state, source, which->name))
        PUSH(state->out->warnings, str_format("%s has no effect, since %s is already built",
                                              variable_for(state, source, which->name), source));
    map_tally(&state->has_settings, source);
    return true;
}

static bool find_own_settings(sorter *state) {
    const char *prefix = variable_for(state, NULL, "");
    EACH(i, state->all->names) {
        const char *name = state->all->names.at[i], *dot = strrchr(name, '.');
        if (!str_starts(name, prefix) || dot < name + strlen(prefix))
            continue;
        const setting *which = setting_named(dot + 1);
        if (which)
            TRY(add_own_setting(state, str_slice(name + strlen(prefix), dot), which));
    }
    return true;
}

static void find_tuning_files(sorter *state) {
    strings paths = paths_of(state, "tuning");
    EACH(i, paths) {
        if (file_exists(paths.at[i]))
            PUSH(state->out->tuning_files, paths.at[i]);
        else
            PUSH(state->missing_tuning_files, paths.at[i]);
    }
}

static void add_list(strings *words, const char *key, strings values) {
    if (values.count)
        PUSH(*words, str_format(":%s:", key));
    strings_add(words, values);
}

static void add_text(strings *words, const char *key, const char *text) {
    if (*text)
        add_list(words, key, STRINGS(text));
}

static bool add_variable(const sorter *state, const setting *which, const char *variable,
                         strings *words) {
    if (which->kind != SETTING_FLAGS && which->kind != SETTING_COMMAND) {
        add_text(words, setting_key(which), variable_text(state->all, variable));
        return true;
    }
    strings values;
    TRY(variable_shell_words(state->all, variable, &values));
    add_list(words, setting_key(which), values);
    return true;
}

/* A source's own variants replace the library's variants and exclusions. */
static void add_variants(const sorter *state, const char *owner, strings *words) {
    bool own = owner && variable_is_set(state->all, variable_for(state, owner, "variants"));
    strings excluded = {0};
    if (!own)
        excluded = variable_words(state->all, variable_for(state, NULL, "variants_exclude"));
    if (owner)
        strings_add(&excluded,
                    variable_words(state->all, variable_for(state, owner, "variants_exclude")));
    add_text(words, "variants", text_of(state, own ? owner : NULL, "variants"));
    add_text(words, "variants_exclude", str_join(excluded, " "));
}

static bool add_settings(const sorter *state, const char *owner, strings *words) {
    for (size_t i = 0; i < setting_count; i++) {
        const setting *next = &setting_table[i];
        if (next->scope == SCOPE_BUILD && next->steps)
            TRY(add_variable(state, next, next->name, words));
        bool shapes_the_group = next->kind == SETTING_FILES || str_starts(next->name, "variants") ||
                                str_equal(next->name, "depends");
        if (setting_is_for_library(next) && !shapes_the_group)
            TRY(add_variable(state, next, variable_for(state, NULL, next->name), words));
        if (owner && next->kind == SETTING_FLAGS)
            TRY(add_variable(state, next, variable_for(state, owner, next->name), words));
    }
    return true;
}

static void add_environment(const sorter *state, strings *words) {
    strings names = setting_environment(), pairs = {0};
    EACH(i, names)
        if (variable_is_set(state->all, names.at[i]))
            PUSH(pairs,
                 str_format("%s=%s", names.at[i], variable_untouched(state->all, names.at[i])));
    add_list(words, "env", pairs);
}

/* `owner` is the source whose own settings the group has, or NULL. */
static bool add_group(sorter *state, const char *folder, const char *owner, bool relocatable,
                      strings sources) {
    const char *library = state->out->library;
    source_group *group = NEW(source_group);
    *group = (source_group){.sources = sources, .relocatable = relocatable};
    strings *words = &group->words;
    add_text(words, "library", library);
    add_text(words, "folder", folder);
    add_text(words, "owner", owner ? variable_for(state, NULL, owner) : library);
    if (owner) {
        add_text(words, "only", text_of(state, owner, "targets"));
        add_text(words, "signature", text_of(state, owner, "signature"));
    }
    if (relocatable) {
        add_text(words, "relocatable", "1");
        add_text(words, "device_libs", str_join(state->out->device_libraries, " "));
    }
    add_text(words, "tuning", str_join(state->out->tuning_files, " "));
    add_text(words, "untuned", str_join(state->missing_tuning_files, " "));
    add_variants(state, owner, words);
    TRY(add_settings(state, owner, words));
    add_environment(state, words);
    TRY(settings_parse(*words, &group->parsed));
    TRY(variants_parse(&group->parsed, &group->variants));
    PUSH(state->out->groups, group);
    return true;
}

static strings sources_without_settings(const sorter *state, bool relocatable) {
    strings found = {0};
    EACH(i, state->sources) {
        const char *source = state->sources.at[i];
        bool is_relocatable = map_count(&state->relocatable, source) > 0;
        if (!map_count(&state->has_settings, source) && is_relocatable == relocatable)
            PUSH(found, source);
    }
    return found;
}

static bool add_groups(sorter *state) {
    sorted_sources *out = state->out;
    TRY(add_group(state, out->folder, NULL, false, sources_without_settings(state, false)));
    EACH(i, state->sources) {
        const char *source = state->sources.at[i];
        if (map_count(&state->has_settings, source))
            TRY(add_group(state, str_format("%s/_own/%s", out->folder, source_place(source)),
                          source, map_count(&state->relocatable, source) > 0,
                          (strings){.at = &state->sources.at[i], .count = 1}));
    }
    if (out->relocatable.count) {
        TRY(add_group(state, str_format("%s/_linked", out->folder), NULL, true,
                      sources_without_settings(state, true)));
        out->linking = out->groups.at[out->groups.count - 1];
    }
    return true;
}

bool sources_sort(const make_variables *all, const char *library, const char *folder,
                  sorted_sources *out) {
    *out = (sorted_sources){.library = library, .folder = folder};
    sorter state = {.all = all, .out = out};
    TRY(check_values(&state));
    TRY(list_sources(&state));
    TRY(choose_relocatable(&state));
    TRY(find_own_settings(&state));
    find_tuning_files(&state);
    return add_groups(&state);
}
