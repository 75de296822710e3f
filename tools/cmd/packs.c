/* Reads the FILE of inspect, extract, verify and select. */
#include "command.h"

#include "container.h"
#include "file.h"
#include "image/ar_file.h"

#include <elf.h>

bool packs_status(const char *path, kiln_status status) {
    return status == KILN_OK || FAIL("%s: %s", path, kiln_last_error());
}

static kiln_status collect(void *context, kiln_view *view) {
    packs *out = context;
    KILN_TRY(kiln_view_check_index(view));
    PUSH(*out, view);
    return KILN_OK;
}

static bool read_archive(const char *path, span bytes, packs *out) {
    ar_members members = {0};
    TRY(ar_parse(bytes, &members) || FAIL_IN(path));
    EACH(i, members) {
        span member = members.at[i].bytes;
        /* Members are aligned to 2 only, so each is copied. */
        if (span_starts(member, ELFMAG))
            TRY(packs_status(path,
                             kiln_container_walk(span_str(member), member.size, collect, out)));
    }
    return true;
}

bool packs_read(const char *path, packs *out) {
    span bytes;
    TRY(file_read(path, &bytes));
    if (span_starts(bytes, "version https://git-lfs"))
        return FAIL("%s: this is a git-lfs pointer, not the file itself; run `git lfs pull`", path);
    if (ar_is_archive(bytes))
        TRY(read_archive(path, bytes, out));
    else
        TRY(packs_status(path, kiln_container_walk(bytes.data, bytes.size, collect, out)));
    return out->count || FAIL("%s: it holds no kiln pack; a linker keeps lib<name>.a only if the "
                              "program calls into it",
                              path);
}
