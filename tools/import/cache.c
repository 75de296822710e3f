/* Triton's files as they lie in its cache: <cache>/<hash>/<kernel>.{json,cubin,hsaco,ttir,...}. */
#include "triton.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

typedef struct {
    imported modules;
    strings hashes, read;
} search;

bool triton_takes(const char *path) {
    return str_equal(path_extension(path), "json") || file_is_folder(path);
}

static const char *beside(const char *json, strings extensions) {
    EACH(i, extensions) {
        const char *path =
            str_format("%.*s%s", (int)(strlen(json) - strlen("json")), json, extensions.at[i]);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

static const char *binary_beside(const char *json) {
    return beside(json, STRINGS("cubin", "hsaco", "CUBIN", "HSACO"));
}

static bool read_file(search *state, const char *path, span *out) {
    PUSH(state->read, path);
    return file_read(path, out) && file_refuse_lfs_pointer(path, *out);
}

static bool add_kernel(search *state, const char *json) {
    triton_kernel files = {.origin = json};
    const char *binary = binary_beside(json),
               *ir = beside(json, STRINGS("ttir", "ttgir", "source")), *hash;
    module *next = NEW(module);
    TRY(read_file(state, json, &files.json));
    if (!binary)
        return FAIL("%s: no .cubin or .hsaco of that name is beside it; copy Triton's binary too",
                    json);
    TRY(read_file(state, binary, &files.binary) && (!ir || read_file(state, ir, &files.ir)));
    TRY(triton_read(&files, next, &hash));
    PUSH(state->modules, next);
    PUSH(state->hashes, hash);
    return true;
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool add_folder(search *state, const char *folder, bool descend) {
    struct dirent **entries;
    strings paths = {0};
    int count = scandir(folder, &entries, NULL, by_bytes);
    if (count < 0)
        return FAIL("%s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            PUSH(paths, str_format("%s%s%s", folder, str_ends(folder, "/") ? "" : "/",
                                   entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    PUSH(state->read, folder);
    EACH(i, paths) {
        if (file_is_folder(paths.at[i]))
            TRY(!descend || add_folder(state, paths.at[i], false));
        else if (triton_takes(paths.at[i]) && binary_beside(paths.at[i]))
            TRY(add_kernel(state, paths.at[i]));
    }
    return true;
}

/* A cache holds a kernel once for each specialization and set of options. Where two are for one
 * target, each of that name is a module of its own, with the start of Triton's hash added. */
static void name_apart(search *state) {
    map slots = {0}, crowded = {0};
    EACH(i, state->modules) {
        const module *next = state->modules.at[i];
        const char *stem = module_stem(next->source);
        if (map_tally(&slots, str_format("%s %s", stem,
                                         kiln_target_name(&next->images.at[0]->target).text)) > 1)
            map_tally(&crowded, stem);
    }
    EACH(i, state->modules)
        if (map_count(&crowded, module_stem(state->modules.at[i]->source)))
            state->modules.at[i]->part = str_format("-%.8s", name_identifier(state->hashes.at[i]));
}

bool triton_import(const char *path, imported *out, strings *read) {
    search state = {0};
    TRY(file_is_folder(path) ? add_folder(&state, path, true) : add_kernel(&state, path));
    name_apart(&state);
    EACH(i, state.modules)
        PUSH(*out, state.modules.at[i]);
    if (read)
        *read = state.read;
    return state.modules.count ||
           FAIL("%s: neither this folder nor those in it hold a Triton kernel's JSON beside its "
                "binary; list other files one by one",
                path);
}
