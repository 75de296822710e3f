#include "unwrap.h"

#include "ar_file.h"
#include "bundle.h"
#include "image.h"
#include "offload.h"

/* nvcc -rdc leaves a call to this in each object, and the device link defines it. */
#define DEVICE_LINK_SYMBOL "__cudaRegisterLinkedBinary"

typedef struct {
    units *out;
    const char *member;
    strings unlinked; /* the DEVICE_LINK_SYMBOLs that are called */
    map linked;       /* and those that are defined */
} walk;

static bool add_entry(const offload_entry *entry, unit *to) {
    payload next = {
        .label = entry->label, .foreign = entry->foreign, .jit_options = entry->jit_options};
    if (entry->placeholder)
        return true;
    if (!entry->foreign) {
        TRY(offload_expand(entry, &next.bytes));
        if (entry->ptx_isa)
            next.bytes.size = strlen(next.bytes.data);
    }
    PUSH(to->payloads, next);
    return true;
}

static bool read_row(walk *state, span bytes) {
    offload_containers row = {0};
    TRY(offload_read_row(bytes, &row));
    EACH(c, row) {
        unit next = {.member = state->member};
        EACH(i, row.at[c].entries)
            TRY(add_entry(&row.at[c].entries.at[i], &next));
        PUSH(*state->out, next);
    }
    return true;
}

static bool is_host_elf(span bytes) {
    cursor in = cursor_at(bytes, offsetof(Elf64_Ehdr, e_machine));
    return span_starts(bytes, ELFMAG) && !image_machine_is_gpu(cursor_little(&in, 2));
}

static bool read_host_elf(walk *state, span bytes) {
    elf_file file;
    uint64_t total = 0;
    TRY(elf_parse(bytes, &file));
    EACH(i, file.sections) {
        const elf_section *section = &file.sections.at[i];
        if (file.header.e_type == ET_REL && (str_starts(section->name, BUNDLE_MAGIC) ||
                                             str_equal(section->name, ".llvm.offloading")))
            return FAIL("its device code is relocatable, which no driver loads; link it into a "
                        "shared library first, or build it without -fgpu-rdc");
        if (str_equal(section->name, OFFLOAD_RECORD_SECTION))
            return FAIL("it is shrunk; give kiln the original, or the images that `kiln extract` "
                        "takes out of it");
        if (!offload_is_section(section))
            continue;
        total += section->bytes.size;
        if (total > bytes.size)
            return FAIL("its ELF sections overlap; fetch or build it again");
        TRY(read_row(state, section->bytes));
    }
    EACH(i, file.symbols) {
        const elf_symbol *symbol = &file.symbols.at[i];
        if (str_starts(symbol->name, DEVICE_LINK_SYMBOL) && symbol->section)
            map_tally(&state->linked, symbol->name);
        else if (str_starts(symbol->name, DEVICE_LINK_SYMBOL))
            PUSH(state->unlinked, symbol->name);
    }
    return true;
}

static void add_bare(walk *state, span bytes) {
    unit bare = {.member = state->member};
    PUSH(bare.payloads, (payload){.bytes = {span_str(bytes), bytes.size}});
    PUSH(*state->out, bare);
}

static bool read_member(walk *state, span bytes) {
    if (offload_starts(bytes))
        return read_row(state, bytes);
    if (is_host_elf(bytes))
        return read_host_elf(state, bytes);
    if (span_starts(bytes, ELFMAG) || (state->member && str_ends(state->member, ".ptx")))
        add_bare(state, bytes);
    return true;
}

bool unwrap(span bytes, units *out) {
    walk state = {.out = out};
    ar_members members = {0};
    *out = (units){0};
    TRY(ar_is_archive(bytes) ? ar_parse(bytes, &members) : read_member(&state, bytes));
    EACH(i, members) {
        state.member = members.at[i].name;
        if (!read_member(&state, members.at[i].bytes))
            return FAIL_IN(state.member);
    }
    EACH(i, state.unlinked)
        if (!map_count(&state.linked, state.unlinked.at[i]))
            return FAIL("its device code is relocatable, which no driver loads; give kiln what "
                        "`nvcc -dlink` makes of it, or build it without -rdc");
    if (!out->count && !ar_is_archive(bytes))
        add_bare(&state, bytes);
    return true;
}
