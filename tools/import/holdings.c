#include "holdings.h"

#include "ar_file.h"
#include "beside.h"
#include "container.h"
#include "foreign.h"
#include "pack_file.h"
#include "wheel.h"

typedef struct {
    const char *path; /* that side files are found from */
    holdings *out;
    vendor_code *code;
} reader;

static kiln_status collect(void *context, const kiln_pack_header *header) {
    reader *state = context;
    kiln_view *view;
    KILN_TRY(pack_open_view(header, header->size, &view));
    if (view->flags & KILN_PACK_HAS_BESIDE)
        KILN_TRY(kiln_beside->open(view, state->path));
    if (!(view->flags & KILN_PACK_OPAQUE)) {
        PUSH(state->out->libraries, view);
        return KILN_OK;
    }
    if (state->code->pack)
        return KILN_FAIL(KILN_ERROR_DAMAGED, "it holds the packs of two shrunk binaries");
    state->code->pack = view;
    return KILN_OK;
}

static bool read_sections(reader *state, span bytes) {
    elf_file file;
    uint64_t total = 0;
    if (!elf_parse(bytes, &file))
        return state->out->libraries.count || state->code->pack; /* a pack does without symbols */
    EACH(i, file.sections) {
        if (!offload_is_section(&file.sections.at[i]))
            continue;
        total += file.sections.at[i].bytes.size;
        if (total > bytes.size)
            return FAIL("its ELF sections overlap; fetch or build it again");
        TRY(offload_read_row(file.sections.at[i].bytes, &state->code->containers));
    }
    return true;
}

static bool read_object(reader *state, span bytes) {
    if (offload_starts(bytes))
        return offload_read_row(bytes, &state->code->containers);
    kiln_status status;
    if (kiln_foreign_is(bytes.data, bytes.size))
        status = kiln_foreign_walk(bytes.data, bytes.size, collect, state);
    else
        status = kiln_container_walk(bytes.data, bytes.size, collect, state);
    if (status != KILN_OK)
        return FAIL("%s", kiln_last_error());
    if (span_starts(bytes, ELFMAG))
        return read_sections(state, bytes);
    return true;
}

static bool read_archive(reader *state, span bytes) {
    ar_members members = {0};
    TRY(ar_parse(bytes, &members));
    EACH(i, members) {
        span member = members.at[i].bytes;
        /* Members are aligned to 2 only, so each is copied. */
        if (span_starts(member, ELFMAG) || kiln_foreign_is(member.data, member.size))
            TRY(read_object(state, (span){span_str(member), member.size}));
    }
    return true;
}

static bool read_file(const char *path, const char *name, span bytes, holdings *out) {
    reader state = {.path = path, .out = out, .code = NEW(vendor_code)};
    *state.code = (vendor_code){.name = name, .bytes = bytes};
    TRY(ar_is_archive(bytes) ? read_archive(&state, bytes) : read_object(&state, bytes));
    if (state.code->pack || state.code->containers.count) {
        vendor_code_list(state.code);
        PUSH(out->binaries, state.code);
    }
    return true;
}

static bool may_hold_code(span start) {
    if (span_starts(start, ELFMAG))
        return start.size > EI_CLASS && start.data[EI_CLASS] == ELFCLASS64;
    return span_starts(start, KILN_PACK_MAGIC) || span_starts(start, "!<arch>\n") ||
           offload_starts(start);
}

static bool read_member(const char *path, const wheel *from, const wheel_member *member,
                        holdings *out) {
    enum { LONGEST_MAGIC = 32 };
    span bytes;
    TRY(wheel_read(from, member, LONGEST_MAGIC, &bytes));
    if (!may_hold_code(bytes))
        return true;
    size_t before = out->libraries.count + out->binaries.count;
    TRY(wheel_read(from, member, UINT64_MAX, &bytes));
    if (!read_file(str_format("%s/%s", path, member->path), member->path, bytes, out))
        return FAIL_IN(member->path);
    if (out->libraries.count + out->binaries.count == before)
        mem_free((void *)bytes.data);
    return true;
}

static bool read_wheel(const char *path, span bytes, holdings *out) {
    wheel *opened;
    TRY(wheel_open(bytes, &opened));
    EACH(i, opened->members)
        TRY(read_member(path, opened, &opened->members.at[i], out));
    return true;
}

bool holdings_read(const char *path, holdings *out) {
    span bytes;
    *out = (holdings){0};
    TRY(file_read(path, &bytes));
    TRY(file_refuse_lfs_pointer(path, bytes));
    kiln_enable_beside();
    bool ok = wheel_starts(bytes) ? read_wheel(path, bytes, out)
                                  : read_file(path_real(path), path_base(path), bytes, out);
    if (!ok)
        return FAIL_IN(path);
    if (!out->libraries.count && !out->binaries.count)
        return FAIL(
            "%s: it holds no kiln pack, and no fatbin or offload bundle from CUDA or HIP; a "
            "linker keeps lib<name>.a only if the program calls into it",
            path);
    return true;
}
