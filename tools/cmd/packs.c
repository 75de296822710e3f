/* Reads the FILE of the commands that take packs. */
#include "command.h"

#include "ar_file.h"
#include "beside.h"
#include "container.h"
#include "file.h"
#include "foreign.h"
#include "map.h"
#include "pack_file.h"

#include <elf.h>
#include <stdio.h>

bool packs_status(const char *path, kiln_status status) {
    return status == KILN_OK || FAIL("%s: %s", path, kiln_last_error());
}

static kiln_status collect(void *context, const kiln_pack_header *header) {
    packs *out = context;
    kiln_view *view;
    KILN_TRY(pack_open_view(header, header->size, &view));
    PUSH(*out, view);
    return KILN_OK;
}

static bool read_object(const char *path, span bytes, packs *out) {
    return packs_status(path, kiln_foreign_is(bytes.data, bytes.size)
                                  ? kiln_foreign_walk(bytes.data, bytes.size, collect, out)
                                  : kiln_container_walk(bytes.data, bytes.size, collect, out));
}

static bool read_archive(const char *path, span bytes, packs *out) {
    ar_members members = {0};
    TRY(ar_parse(bytes, &members) || FAIL_IN(path));
    EACH(i, members) {
        span member = members.at[i].bytes;
        /* Members are aligned to 2 only, so each is copied. */
        if (span_starts(member, ELFMAG) || kiln_foreign_is(member.data, member.size))
            TRY(read_object(path, (span){span_str(member), member.size}, out));
    }
    return true;
}

bool packs_read(const char *path, packs *out) {
    span bytes;
    TRY(file_read(path, &bytes) && file_refuse_lfs_pointer(path, bytes));
    if (ar_is_archive(bytes))
        TRY(read_archive(path, bytes, out));
    else
        TRY(read_object(path, bytes, out));
    kiln_enable_beside();
    EACH(i, *out)
        if (out->at[i]->flags & KILN_PACK_HAS_BESIDE)
            TRY(packs_status(path, kiln_beside->open(out->at[i], path_real(path))));
    return out->count || FAIL("%s: it holds no kiln pack; a linker keeps lib<name>.a only if the "
                              "program calls into it",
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
    return file_write(temporary, bytes) && file_rename(temporary, path);
}
