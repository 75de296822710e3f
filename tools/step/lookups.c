#include "lookups.h"

#include "file.h"
#include "map.h"

#include <sys/stat.h>

typedef enum {
    FORM_INCLUDE,
    FORM_INCLUDE_NEXT, /* it may start anywhere in the search path */
    FORM_QUERY         /* __has_include, which reads no file */
} lookup_form;

typedef struct {
    const char *name;
    lookup_form form;
    const char *first_folder; /* the includer's, for a name in quotes; else NULL */
    bool shared;
} lookup;

typedef struct {
    const compiler_reads *reads;
    lookups result;
    map read, explained; /* by identity */
    map identities, asked, recorded;
} finder;

bool path_is_in_project(const char *path) {
    static const char *project;
    if (!project)
        project = str_format("%s/", path_real("."));
    return *path != '/' || str_starts(path, project);
}

/* The same for every spelling of a file; "" if there is none. With a '/' at the end, of a folder.
 */
static const char *identity_of(finder *state, const char *path) {
    const char *identity = map_get(&state->identities, path);
    if (!identity) {
        struct stat info;
        identity = "";
        if (stat(path, &info) == 0 && (bool)S_ISDIR(info.st_mode) == str_ends(path, "/"))
            identity = str_format("%llu %llu", (unsigned long long)info.st_dev,
                                  (unsigned long long)info.st_ino);
        map_put(&state->identities, path, identity);
    }
    return identity;
}

static const char *join(const char *folder, const char *name) {
    if (*name == '/' || str_equal(folder, "."))
        return name;
    return str_format("%s%s%s", folder, str_ends(folder, "/") ? "" : "/", name);
}

static void record(finder *state, input_kind kind, const char *path, bool shared) {
    if (map_tally(&state->recorded, path) == 1)
        PUSH(state->result.inputs.all, (step_input){.kind = kind, .path = path, .shared = shared});
}

static bool is_named_by_the_user(const finder *state, const char *folder) {
    EACH(i, state->reads->command)
        if (strstr(state->reads->command.at[i], folder))
            return true;
    return false;
}

static void record_file(finder *state, const char *path) {
    bool outside = !path_is_in_project(path), toolkit = false;
    for (size_t i = 0; outside && i < state->reads->search.count; i++) {
        const char *folder = state->reads->search.at[i];
        if (str_starts(path, join(folder, "")))
            toolkit = toolkit || !is_named_by_the_user(state, folder);
    }
    record(state, toolkit ? INPUT_TOOLKIT : INPUT_FILE, path, outside);
}

/* One missing folder, such as include/bits/, stands for all the names below it. */
static void record_absence(finder *state, const char *folder, const lookup *wanted) {
    const char *path = join(folder, wanted->name);
    for (const char *slash = wanted->name; (slash = strchr(slash + 1, '/'));) {
        const char *parent = join(folder, str_slice(wanted->name, slash + 1));
        if (!*identity_of(state, parent)) {
            path = parent;
            break;
        }
    }
    record(state, INPUT_ABSENT, path, wanted->shared);
}

static strings folders_for(const finder *state, const lookup *wanted) {
    strings folders = {0};
    if (wanted->first_folder)
        PUSH(folders, wanted->first_folder);
    strings_add(&folders, state->reads->search);
    return folders;
}

/* How many of the folders the search can have reached. None, if no file of this name was read. */
static size_t count_reached(finder *state, strings folders, const lookup *wanted) {
    size_t count = 0;
    EACH(i, folders) {
        const char *identity = identity_of(state, join(folders.at[i], wanted->name));
        if (!map_count(&state->read, identity))
            continue;
        if (strings_have(state->reads->unplaced, folders.at[i]))
            return folders.count;
        count = i + 1;
        if (wanted->form == FORM_INCLUDE)
            break;
    }
    return wanted->form == FORM_QUERY ? folders.count : count;
}

static void follow(finder *state, const lookup *wanted) {
    const char *key = str_format("%d %s\n%s", (int)wanted->form,
                                 wanted->first_folder ? wanted->first_folder : "", wanted->name);
    if (!*wanted->name || map_tally(&state->asked, key) > 1)
        return;
    strings folders = folders_for(state, wanted);
    folders.count = count_reached(state, folders, wanted);
    EACH(i, folders) {
        const char *path = join(folders.at[i], wanted->name), *identity = identity_of(state, path);
        if (!*identity) {
            record_absence(state, folders.at[i], wanted);
        } else if (map_count(&state->read, identity)) {
            /* gcc may list a system header with its links resolved, and a link can be changed. */
            record_file(state, path);
            map_tally(&state->explained, identity);
        } else {
            PUSH(state->result.unread, path);
            if (wanted->form == FORM_QUERY)
                record(state, INPUT_PRESENT, path, wanted->shared);
        }
    }
}

static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\f\v");
        const char *end = str_starts(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (!end)
            return at;
        at = end + 2;
    }
}

/* Follows the <name> or "name" at `at`, if there is one. */
static void follow_name(finder *state, const char *includer, const char *at, lookup_form form) {
    const char *end = *at == '<' ? strchr(at, '>') : *at == '"' ? strchr(at + 1, '"') : NULL;
    if (end)
        follow(state, &(lookup){.name = str_slice(at + 1, end),
                                .form = form,
                                .first_folder = *at == '"' ? path_folder(includer) : NULL,
                                .shared = !path_is_in_project(includer)});
}

static const char *skip_word(const char *at) {
    while (is_word_char(*at))
        at++;
    return at;
}

/* __has_include may be behind a macro, and so may its argument. So any name in brackets in a
 * condition counts as asked about, and so does a macro of the project's that names a header. */
static void scan_directive(finder *state, const char *includer, const char *line) {
    const char *rest = skip_word(line);
    span word = {.data = line, .size = (size_t)(rest - line)};
    rest = skip_blanks(rest);
    if (span_in(word, " include import embed "))
        follow_name(state, includer, rest, FORM_INCLUDE);
    else if (span_is(word, "include_next"))
        follow_name(state, includer, rest, FORM_INCLUDE_NEXT);
    bool definition = span_is(word, "define");
    if (span_in(word, " if elif ") || (definition && strstr(rest, "__has_include")))
        for (const char *at = rest; (at = strchr(at, '(')); at++)
            follow_name(state, includer, skip_blanks(at + 1), FORM_QUERY);
    if (definition && path_is_in_project(includer) && (strstr(rest, ".h") || strstr(rest, ".cuh")))
        follow_name(state, includer, skip_blanks(skip_word(rest)), FORM_QUERY);
}

/* Copies the rest of a line, less its backslashes and line ends, and returns where it stopped. */
static const char *take_line(const char *at, buffer *line) {
    line->size = 0;
    for (;;) {
        size_t length = strcspn(at, "\r\n");
        bool continued = length && at[length - 1] == '\\' && at[length];
        buf_add(line, at, length - continued);
        at += length;
        if (!continued)
            return at;
        at += str_starts(at, "\r\n") ? 2 : 1;
    }
}

static void scan_file(finder *state, const char *path) {
    span text;
    buffer line = {0};
    if (!file_read(path, &text))
        return;
    for (const char *at = text.data; (at = strchr(at, '#'));) {
        at = take_line(at + 1, &line);
        scan_directive(state, path, skip_blanks(buf_str(&line)));
    }
    mem_free((void *)text.data);
}

/* No #include line names a header that came from a macro, or that the compiler forces. Each way of
 * writing its path from a folder is then a possible name, and any of the project's files may have
 * asked. */
static void follow_unexplained(finder *state, const char *path, strings project_folders) {
    strings bases = {0};
    strings_add(&bases, project_folders);
    strings_add(&bases, state->reads->search);
    EACH(b, bases) {
        const char *prefix = join(bases.at[b], "");
        if (!str_starts(path, prefix) || path[strlen(prefix)] == '/')
            continue;
        EACH(i, project_folders)
            follow(state, &(lookup){.name = path + strlen(prefix),
                                    .form = FORM_INCLUDE_NEXT,
                                    .first_folder = project_folders.at[i],
                                    .shared = i == 0});
    }
}

lookups lookups_find(const compiler_reads *reads) {
    finder state = {.reads = reads};
    strings project_folders = {0}, unexplained = {0};
    PUSH(project_folders, ".");
    EACH(i, reads->files) {
        const char *path = reads->files.at[i];
        record_file(&state, path);
        if (*identity_of(&state, path))
            map_tally(&state.read, identity_of(&state, path));
        if (path_is_in_project(path) && !strings_have(project_folders, path_folder(path)))
            PUSH(project_folders, path_folder(path));
    }
    EACH(i, reads->forced)
        follow(&state, &(lookup){.name = reads->forced.at[i],
                                 .form = FORM_INCLUDE,
                                 .first_folder = ".",
                                 .shared = true});
    EACH(i, reads->files)
        scan_file(&state, reads->files.at[i]);
    for (size_t i = 1; i < reads->files.count; i++)
        if (!map_count(&state.explained, identity_of(&state, reads->files.at[i])))
            PUSH(unexplained, reads->files.at[i]);
    EACH(i, unexplained)
        follow_unexplained(&state, unexplained.at[i], project_folders);
    return state.result;
}
