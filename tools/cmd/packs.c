/* Reads the FILE of the commands that take packs. */
#include "command.h"

#include "beside.h"
#include "file.h"
#include "map.h"

#include <stdio.h>

bool packs_status(const char *path, kiln_status status) {
    if (status != KILN_OK)
        return FAIL("%s: %s", path, kiln_last_error());
    return true;
}

bool packs_read(const char *path, packs *out) {
    holdings found;
    TRY(holdings_read(path, &found));
    *out = found.libraries;
    if (out->count)
        return true;
    return FAIL("%s: it holds no kiln pack that `make kernels` or `kiln pack` made; for the device "
                "code of a CUDA or HIP binary, see `kiln shrink` and `kiln extract`",
                path);
}

bool packs_read_one(const char *path, const char *name, kiln_view **out) {
    packs found = {0};
    strings names = {0};
    TRY(packs_read(path, &found));
    EACH(i, found) {
        *out = found.at[i];
        if (name ? str_equal(name, found.at[i]->name) : found.count == 1)
            return true;
        PUSH(names, found.at[i]->name);
    }
    return FAIL("%s: it holds %s; choose one with --library", path, str_join(names, ", "));
}

void packs_note_missing(kiln_view *view) {
    map noted = {0};
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        const char *path = kiln_beside_missing(view, i);
        if (path && map_tally(&noted, path) == 1)
            fprintf(stderr, "kiln: %s is missing, so its images are left out\n", path);
    }
}

const char *packs_file_name(const char *name) {
    char *safe = str_format("%s", *name ? name : "_");
    for (char *c = safe; *c; c++)
        if (*c == '/' || *c == '\\' || *c == '.' || (unsigned char)*c < ' ')
            *c = '_';
    return safe;
}

bool packs_write_file(const char *path, span bytes) {
    const char *temporary = file_temporary(path, "");
    TRY(file_write(temporary, bytes));
    return file_rename(temporary, path);
}
