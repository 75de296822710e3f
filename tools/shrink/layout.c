#include "layout.h"

enum { ADDED_ALIGN = 16 };

typedef struct {
    Elf64_Shdr header; /* as it will be. Until emit_body, the offset is one in the old file */
    const char *name;  /* of a section that is new, else NULL */
    pieces contents;   /* of a section that goes in a new segment */
    enum { SECTION_STAYS, SECTION_SLIDES, SECTION_APPENDED } fate;
} new_section;

typedef struct {
    binary *file;
    const layout_request *request;
    VEC(new_section) sections; /* the old ones under their old numbers, then the new ones */
    size_t first_added;        /* the number of the first section of the request */
    byte_ranges vacated;       /* the cuts, then the old places of the tables that move */
    segment_plan plan;
    pieces out;
    uint64_t size; /* of `out` */
} layout;

static pieces one_piece(span bytes) {
    pieces list = {0};
    PUSH(list, bytes);
    return list;
}

static size_t number_of(const layout *state, const elf_section *section) {
    return (size_t)(section - state->file->elf.sections.at);
}

static int by_start(const void *left, const void *right) {
    uint64_t a = ((const byte_range *)left)->start, b = ((const byte_range *)right)->start;
    return (a > b) - (a < b);
}

/* What is left of a section keeps its name. The first stretch keeps its number too. */
static void cut_section(layout *state, size_t number, byte_ranges cuts) {
    const Elf64_Shdr whole = state->sections.at[number].header;
    uint64_t start = whole.sh_addr, end = start + whole.sh_size;
    byte_ranges left = {0};
    EACH(i, cuts) {
        if (cuts.at[i].start < start || cuts.at[i].start >= end)
            continue;
        if (cuts.at[i].start > start)
            PUSH(left, (byte_range){start, cuts.at[i].start});
        start = cuts.at[i].end;
    }
    if (start == whole.sh_addr)
        return;
    if (start < end)
        PUSH(left, (byte_range){start, end});
    state->sections.at[number].header = (Elf64_Shdr){.sh_name = whole.sh_name,
                                                     .sh_type = whole.sh_type,
                                                     .sh_offset = whole.sh_offset,
                                                     .sh_addralign = 1};
    EACH(i, left) {
        new_section stretch = {.header = whole};
        stretch.header.sh_addr = left.at[i].start;
        stretch.header.sh_offset += left.at[i].start - whole.sh_addr;
        stretch.header.sh_size = left.at[i].end - left.at[i].start;
        if (i == 0)
            state->sections.at[number] = stretch;
        else
            PUSH(state->sections, stretch);
    }
}

static void append_section(layout *state, size_t number, span contents) {
    new_section *section = &state->sections.at[number];
    const Elf64_Shdr *old = &state->file->elf.sections.at[number].header;
    section->fate = SECTION_APPENDED;
    section->contents = one_piece(contents);
    section->header.sh_size = contents.size;
    /* Code can reach the old dynamic section through _DYNAMIC. */
    if (old->sh_type != SHT_DYNAMIC)
        PUSH(state->vacated, (byte_range){old->sh_addr, old->sh_addr + old->sh_size});
}

static void move_section(layout *state, size_t number, size_t least_size) {
    span old = state->file->elf.sections.at[number].bytes;
    size_t size = old.size > least_size ? old.size : least_size;
    append_section(state, number, (span){memcpy(mem_alloc(size), old.data, old.size), size});
}

static void start_sections(layout *state) {
    const binary *file = state->file;
    const layout_request *request = state->request;
    PUSH(state->sections, (new_section){.header = file->elf.sections.at[SHN_UNDEF].header});
    for (size_t i = 1; i < file->elf.sections.count; i++)
        PUSH(state->sections, (new_section){.header = file->elf.sections.at[i].header});
    EACH(i, request->cuts)
        PUSH(state->vacated, request->cuts.at[i]);
    SORT(state->vacated, by_start);
    EACH(i, file->elf.sections) {
        const Elf64_Shdr *header = &file->elf.sections.at[i].header;
        if (section_is_loaded(header) && header->sh_type == SHT_PROGBITS)
            cut_section(state, i, state->vacated);
    }
    if (request->strings.size)
        append_section(state, number_of(state, file->string_section), request->strings);
    size_t needed = (request->dynamic.count + 1) * sizeof(Elf64_Dyn);
    if (needed > file->dynamic_section->bytes.size)
        move_section(state, number_of(state, file->dynamic_section), needed);
    state->first_added = state->sections.count;
    EACH(i, request->added) {
        const added_section *added = request->added.at[i];
        PUSH(state->sections, (new_section){.header = {.sh_type = SHT_PROGBITS,
                                                       .sh_flags = SHF_ALLOC,
                                                       .sh_size = pieces_size(added->contents),
                                                       .sh_addralign = ADDED_ALIGN},
                                            .name = added->name,
                                            .contents = added->contents,
                                            .fate = SECTION_APPENDED});
    }
}

/* ---- room for the program headers ---- */

/* Only the dynamic section points at these, so they may be anywhere. */
static bool is_dynamic_table(const Elf64_Shdr *section) {
    static const uint32_t types[] = {SHT_HASH,       SHT_GNU_HASH,   SHT_DYNSYM,      SHT_STRTAB,
                                     SHT_GNU_versym, SHT_GNU_verdef, SHT_GNU_verneed, SHT_DYNAMIC};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (section->sh_type == types[i])
            return true;
    return false;
}

/* A core dump keeps a file's first page, for the build ID. So these only make way. */
static bool belongs_in_front(const elf_section *section) {
    return section->header.sh_type == SHT_NOTE || str_equal(section->name, ".interp");
}

/* The section with the lowest offset that is still where the linker put it, or 0. */
static size_t first_unmoved(const layout *state) {
    size_t first = 0;
    for (size_t i = 1; i < state->sections.count; i++) {
        const new_section *next = &state->sections.at[i];
        if (next->fate != SECTION_STAYS || next->header.sh_type == SHT_NOBITS ||
            !next->header.sh_size)
            continue;
        if (!first || next->header.sh_offset < state->sections.at[first].header.sh_offset)
            first = i;
    }
    return first;
}

/* *end is where the program headers end, and becomes the end of the sections that follow them. */
static bool clear_front(layout *state, uint64_t *end) {
    const elf_file *elf = &state->file->elf;
    for (;;) {
        size_t number = first_unmoved(state);
        Elf64_Shdr *header = &state->sections.at[number].header;
        if (!number || header->sh_offset >= *end)
            return true;
        bool known = number < elf->sections.count && section_is_loaded(header);
        if (known && belongs_in_front(&elf->sections.at[number])) {
            uint64_t offset = round_up(*end, header->sh_addralign ? header->sh_addralign : 1);
            header->sh_addr += offset - header->sh_offset;
            header->sh_offset = offset;
            state->sections.at[number].fate = SECTION_SLIDES;
            *end = offset + header->sh_size;
        } else if (known && is_dynamic_table(header)) {
            move_section(state, number, 0);
        } else {
            return FAIL("it has no room for more ELF program headers, since code or data follows "
                        "them at once; link it with the linker's own script");
        }
    }
}

/* In a program that is not position-independent, patchelf takes all before the first section of
 * code or data for free room, mapped without a gap, and would put the dynamic section there though
 * it is read-only. So a section of zeros stays where each table was. */
static void fill_vacated_tables(layout *state, uint64_t front_size) {
    const binary *file = state->file;
    for (size_t i = state->request->cuts.count; i < state->vacated.count; i++) {
        byte_range range = state->vacated.at[i];
        uint64_t offset = (uint64_t)(binary_bytes_at(file, range.start).data - file->bytes.data);
        uint64_t taken = offset < front_size ? front_size - offset : 0;
        if (taken >= range.end - range.start)
            continue;
        PUSH(state->sections, (new_section){.header = {.sh_type = SHT_PROGBITS,
                                                       .sh_flags = SHF_ALLOC,
                                                       .sh_addr = range.start + taken,
                                                       .sh_offset = offset + taken,
                                                       .sh_size = range.end - range.start - taken,
                                                       .sh_addralign = 1},
                                            .name = ".kiln_vacated"});
    }
}

static bool is_writable(const new_section *section) {
    return section->header.sh_flags & SHF_WRITE;
}

static size_t count_new_segments(const layout *state) {
    EACH(i, state->sections)
        if (state->sections.at[i].fate == SECTION_APPENDED && is_writable(&state->sections.at[i]))
            return 2;
    return 1;
}

/* Moving a table can split one more segment, which takes one more header, so this may repeat. */
static bool plan(layout *state, uint64_t *out_front_size) {
    for (size_t room = state->file->segments.count;;) {
        *state = (layout){.file = state->file, .request = state->request};
        start_sections(state);
        *out_front_size = sizeof(Elf64_Ehdr) + room * sizeof(Elf64_Phdr);
        TRY(clear_front(state, out_front_size));
        if (state->file->elf.header.e_type == ET_EXEC)
            fill_vacated_tables(state, *out_front_size);
        byte_ranges live = {0};
        EACH(i, state->sections) {
            const Elf64_Shdr *header = &state->sections.at[i].header;
            bool per_thread = header->sh_type == SHT_NOBITS && (header->sh_flags & SHF_TLS);
            if (state->sections.at[i].fate == SECTION_STAYS && section_is_loaded(header) &&
                header->sh_size && !per_thread)
                PUSH(live, (byte_range){header->sh_addr, header->sh_addr + header->sh_size});
        }
        SORT(live, by_start);
        TRY(segments_plan(state->file, *out_front_size, live, state->vacated, &state->plan));
        size_t needed = state->plan.segments.count + count_new_segments(state);
        if (needed <= room)
            return true;
        room = needed;
    }
}

/* ---- the new file ---- */

static void emit(layout *state, span bytes) {
    PUSH(state->out, bytes);
    state->size += bytes.size;
}

static void emit_padding(layout *state, uint64_t alignment) {
    uint64_t size = round_up(state->size, alignment ? alignment : 1) - state->size;
    emit(state, (span){mem_alloc(size), size});
}

/* Where the old file's segments and sections end, less the two tables that are written anew. */
static uint64_t body_end(const binary *file) {
    uint64_t end = 0;
    EACH(i, file->segments) {
        const Elf64_Phdr *load = &file->segments.at[i];
        if (load->p_type == PT_LOAD && load->p_filesz && load->p_offset + load->p_filesz > end)
            end = load->p_offset + load->p_filesz;
    }
    EACH(i, file->elf.sections) {
        const elf_section *section = &file->elf.sections.at[i];
        if (i != file->elf.header.e_shstrndx && section->bytes.size &&
            section->header.sh_offset + section->bytes.size > end)
            end = section->header.sh_offset + section->bytes.size;
    }
    return end;
}

/* Some programs carry an archive after their last byte, and find it from the end of the file. */
static span trailer_of(const binary *file) {
    const Elf64_Ehdr *header = &file->elf.header;
    const Elf64_Shdr *names = &file->elf.sections.at[header->e_shstrndx].header;
    uint64_t ends[] = {body_end(file), header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
                       names->sh_offset + names->sh_size};
    uint64_t end = 0;
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        end = ends[i] > end ? ends[i] : end;
    if (end >= file->bytes.size)
        return (span){"", 0};
    return (span){file->bytes.data + end, file->bytes.size - end};
}

/* mold gives such a section the offset 0, by which patchelf takes it for one that it may move. */
static void place_zero_filled(const layout *state, Elf64_Shdr *section) {
    EACH(i, state->plan.segments) {
        const Elf64_Phdr *load = &state->plan.segments.at[i];
        if (load->p_type == PT_LOAD && section->sh_addr - load->p_vaddr < load->p_memsz)
            section->sh_offset = load->p_offset + load->p_filesz;
    }
}

static void emit_body(layout *state, span front) {
    const char *old = state->file->bytes.data;
    uint64_t at = front.size;
    emit(state, front);
    EACH(i, state->plan.removed) {
        emit(state, (span){old + at, state->plan.removed.at[i].start - at});
        at = state->plan.removed.at[i].end;
    }
    emit(state, (span){old + at, body_end(state->file) - at});
    EACH(i, state->sections) {
        new_section *section = &state->sections.at[i];
        if (section->fate == SECTION_STAYS)
            section->header.sh_offset = segments_offset(&state->plan, section->header.sh_offset);
        if (section->header.sh_type == SHT_NOBITS && !section->header.sh_offset)
            place_zero_filled(state, &section->header);
    }
}

static void emit_segment(layout *state, bool writable) {
    uint64_t page = state->plan.page;
    emit_padding(state, ADDED_ALIGN);
    Elf64_Phdr load = {.p_type = PT_LOAD,
                       .p_flags = writable ? PF_R | PF_W : PF_R,
                       .p_offset = state->size,
                       .p_vaddr = round_up(state->plan.end, page) + state->size % page,
                       .p_align = page};
    EACH(i, state->sections) {
        new_section *section = &state->sections.at[i];
        if (section->fate != SECTION_APPENDED || is_writable(section) != writable)
            continue;
        if (section->header.sh_addralign > ADDED_ALIGN)
            section->header.sh_addralign = ADDED_ALIGN;
        emit_padding(state, section->header.sh_addralign);
        section->header.sh_offset = state->size;
        section->header.sh_addr = load.p_vaddr + state->size - load.p_offset;
        EACH(p, section->contents)
            emit(state, section->contents.at[p]);
    }
    load.p_paddr = load.p_vaddr;
    load.p_filesz = load.p_memsz = state->size - load.p_offset;
    if (load.p_filesz)
        segments_add_load(&state->plan, load);
}

static void emit_section_table(layout *state, Elf64_Ehdr *header) {
    buffer names = {0}, table = {0};
    span old_names = state->file->elf.sections.at[header->e_shstrndx].bytes;
    buf_add(&names, old_names.data, old_names.size);
    EACH(i, state->sections) {
        new_section *section = &state->sections.at[i];
        if (!section->name)
            continue;
        section->header.sh_name = (uint32_t)names.size;
        buf_add(&names, section->name, strlen(section->name) + 1);
    }
    state->sections.at[header->e_shstrndx].header.sh_offset = state->size;
    state->sections.at[header->e_shstrndx].header.sh_size = names.size;
    emit(state, buf_span(&names));
    emit_padding(state, sizeof(uint64_t));
    header->e_shoff = state->size;
    header->e_shnum = (uint16_t)state->sections.count;
    EACH(i, state->sections)
        buf_add(&table, &state->sections.at[i].header, sizeof(Elf64_Shdr));
    emit(state, buf_span(&table));
}

/* ---- what points at the sections that moved ---- */

static char *contents_of(const layout *state, size_t number) {
    const new_section *section = &state->sections.at[number];
    if (section->fate == SECTION_APPENDED)
        return (char *)section->contents.at[0].data;
    return (char *)state->file->elf.sections.at[number].bytes.data;
}

static uint64_t distance_moved(const layout *state, size_t number) {
    if (number >= state->file->elf.sections.count ||
        state->sections.at[number].fate == SECTION_STAYS)
        return 0;
    return state->sections.at[number].header.sh_addr -
           state->file->elf.sections.at[number].header.sh_addr;
}

static bool points_at_table(int64_t tag) {
    static const int64_t tags[] = {DT_HASH,   DT_GNU_HASH, DT_SYMTAB, DT_STRTAB,
                                   DT_VERSYM, DT_VERDEF,   DT_VERNEED};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tag == tags[i])
            return true;
    return false;
}

static void write_dynamic(const layout *state) {
    const binary *file = state->file;
    size_t number = number_of(state, file->dynamic_section);
    char *place = memset(contents_of(state, number), 0, state->sections.at[number].header.sh_size);
    EACH(i, state->request->dynamic) {
        const Elf64_Dyn *old = &state->request->dynamic.at[i];
        Elf64_Dyn entry = *old;
        EACH(s, file->elf.sections)
            if (points_at_table(old->d_tag) &&
                file->elf.sections.at[s].header.sh_addr == old->d_un.d_ptr)
                entry.d_un.d_ptr += distance_moved(state, s);
        if (entry.d_tag == DT_STRSZ)
            entry.d_un.d_val =
                state->sections.at[number_of(state, file->string_section)].header.sh_size;
        memcpy(place + i * sizeof entry, &entry, sizeof entry);
    }
}

static void move_symbols(const layout *state) {
    EACH(i, state->file->elf.sections) {
        const elf_section *table = &state->file->elf.sections.at[i];
        if (table->header.sh_type != SHT_SYMTAB && table->header.sh_type != SHT_DYNSYM)
            continue;
        char *place = contents_of(state, i);
        for (size_t at = 0; at + sizeof(Elf64_Sym) <= table->bytes.size; at += sizeof(Elf64_Sym)) {
            Elf64_Sym symbol;
            memcpy(&symbol, place + at, sizeof symbol);
            symbol.st_value += distance_moved(state, symbol.st_shndx);
            memcpy(place + at, &symbol, sizeof symbol);
        }
    }
}

/* A segment that is not loaded only names sections, such as the notes, and so it follows them. */
static void follow_sections(const layout *state, Elf64_Phdr *segment) {
    const Elf64_Shdr *first = NULL, *last = NULL;
    bool moved = false;
    EACH(i, state->file->elf.sections) {
        const Elf64_Shdr *old = &state->file->elf.sections.at[i].header;
        const Elf64_Shdr *now = &state->sections.at[i].header;
        if (!section_is_loaded(old) || !old->sh_size ||
            old->sh_addr - segment->p_vaddr >= segment->p_filesz)
            continue;
        moved = moved || state->sections.at[i].fate != SECTION_STAYS;
        if (!first || now->sh_addr < first->sh_addr)
            first = now;
        if (!last || now->sh_addr > last->sh_addr)
            last = now;
    }
    segment->p_offset = segments_offset(&state->plan, segment->p_offset);
    if (!moved || segment->p_type == PT_GNU_RELRO)
        return;
    segment->p_offset = first->sh_offset;
    segment->p_vaddr = segment->p_paddr = first->sh_addr;
    segment->p_filesz = segment->p_memsz = last->sh_addr + last->sh_size - first->sh_addr;
}

static void write_headers(layout *state, Elf64_Ehdr header, char *front) {
    segment_list segments = state->plan.segments;
    header.e_phoff = sizeof header;
    header.e_phnum = (uint16_t)segments.count;
    EACH(i, segments) {
        Elf64_Phdr *segment = &segments.at[i];
        if (segment->p_type == PT_PHDR) {
            segment->p_offset = sizeof header;
            segment->p_vaddr = segment->p_paddr = state->plan.start + sizeof header;
            segment->p_filesz = segment->p_memsz = segments.count * sizeof *segment;
        } else if (segment->p_type != PT_LOAD) {
            follow_sections(state, segment);
        }
    }
    memcpy(front, &header, sizeof header);
    memcpy(front + sizeof header, segments.at, segments.count * sizeof *segments.at);
}

bool layout_apply(binary *file, const layout_request *request, pieces *out) {
    layout state = {.file = file, .request = request};
    uint64_t front_size;
    TRY(plan(&state, &front_size));
    if (state.sections.count >= SHN_LORESERVE || state.plan.segments.count + 2 >= PN_XNUM)
        return FAIL("it would need more ELF sections or segments than the format counts; split it");
    char *front = mem_alloc(front_size);
    EACH(i, file->elf.sections) {
        span bytes = file->elf.sections.at[i].bytes;
        if (state.sections.at[i].fate == SECTION_SLIDES)
            memcpy(front + state.sections.at[i].header.sh_offset, bytes.data, bytes.size);
    }
    /* The parts of pages that stay in the file are cleared, so that a wheel compresses them. */
    EACH(i, state.vacated) {
        byte_range range = state.vacated.at[i];
        memset((char *)binary_bytes_at(file, range.start).data, 0, range.end - range.start);
    }
    Elf64_Ehdr header = file->elf.header;
    emit_body(&state, (span){front, front_size});
    emit_segment(&state, false);
    emit_segment(&state, true);
    emit_section_table(&state, &header);
    emit(&state, trailer_of(file));
    write_dynamic(&state);
    move_symbols(&state);
    write_headers(&state, header, front);
    EACH(i, request->added)
        request->added.at[i]->address = state.sections.at[state.first_added + i].header.sh_addr;
    *out = state.out;
    return true;
}
