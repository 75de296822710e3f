/* Reads the FILE of inspect, extract, verify and select. */
#include "command.h"

#include "container.h"
#include "cursor.h"
#include "file.h"

#include <ar.h>
#include <elf.h>
#include <stdlib.h>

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
    for (cursor in = cursor_at(bytes, SARMAG); cursor_more(&in);) {
        struct ar_hdr header;
        cursor_copy(&in, &header, sizeof header);
        uint64_t size =
            strtoull(str_slice(header.ar_size, header.ar_size + sizeof header.ar_size), NULL, 10);
        span member = cursor_bytes(&in, size);
        if (in.overrun || memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0)
            return FAIL("%s: the archive is truncated or damaged; build it again", path);
        /* Members are aligned to 2 only, so each is copied. */
        if (span_starts(member, ELFMAG))
            TRY(packs_status(path,
                             kiln_container_walk(span_str(member), member.size, collect, out)));
        cursor_bytes(&in, size % 2);
    }
    return true;
}

bool packs_read(const char *path, packs *out) {
    span bytes;
    TRY(file_read(path, &bytes));
    if (span_starts(bytes, "version https://git-lfs"))
        return FAIL("%s: this is a git-lfs pointer, not the file itself; run `git lfs pull`", path);
    if (span_starts(bytes, ARMAG))
        TRY(read_archive(path, bytes, out));
    else
        TRY(packs_status(path, kiln_container_walk(bytes.data, bytes.size, collect, out)));
    return out->count || FAIL("%s: it holds no kiln pack; a linker keeps lib<name>.a only if the "
                              "program calls into it",
                              path);
}
