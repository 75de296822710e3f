#include "segments.h"

enum {
    SMALLEST_PAGE = 4096,
    LARGEST_PAGE = 65536, /* that Linux uses on either processor */
    MOST_GAPS = 32        /* older kernels start no program with more than 73 segments */
};

/* Addresses of one segment that hold nothing any more. */
typedef struct {
    const Elf64_Phdr *load;
    byte_range addresses;
} gap;

typedef VEC(gap) gaps;

/* Older linkers align to 2 MiB, which no system needs, and which would keep that much of each cut.
 */
static uint64_t page_of(const binary *file) {
    uint64_t linked = SMALLEST_PAGE, needed = LARGEST_PAGE;
    EACH(i, file->segments)
        if (file->segments.at[i].p_type == PT_LOAD && file->segments.at[i].p_align > linked)
            linked = file->segments.at[i].p_align;
    EACH(i, file->elf.sections) {
        const Elf64_Shdr *section = &file->elf.sections.at[i].header;
        if (section_is_loaded(section) && section->sh_size && section->sh_addralign > needed)
            needed = section->sh_addralign;
    }
    return linked < needed ? linked : needed;
}

static bool overlap(byte_range a, byte_range b) {
    return a.start < b.end && b.start < a.end;
}

static bool can_unmap(const binary *file, byte_range range, byte_ranges vacated) {
    /* The dynamic linker makes this range read-only in one call, which fails on a hole. */
    EACH(i, file->segments) {
        const Elf64_Phdr *segment = &file->segments.at[i];
        if (segment->p_type == PT_GNU_RELRO &&
            overlap(range, (byte_range){segment->p_vaddr, segment->p_vaddr + segment->p_memsz}))
            return false;
    }
    EACH(i, vacated)
        if (overlap(range, vacated.at[i]))
            return true;
    return false;
}

static void find_gaps(const binary *file, const Elf64_Phdr *load, uint64_t start, byte_ranges live,
                      byte_ranges vacated, gaps *out) {
    uint64_t end = load->p_vaddr + load->p_filesz;
    for (size_t i = 0; i <= live.count && start < end; i++) {
        byte_range next = i < live.count ? live.at[i] : (byte_range){end, end};
        byte_range between = {start, next.start < end ? next.start : end};
        if (between.start < between.end && can_unmap(file, between, vacated))
            PUSH(*out, (gap){.load = load, .addresses = between});
        if (next.end > start)
            start = next.end;
    }
}

static uint64_t size_of(const gap *of) {
    return of->addresses.end - of->addresses.start;
}

/* A gap of a page or more has a page boundary in it, so the segments around it share no page. */
static void keep_largest(gaps *list, uint64_t page) {
    for (uint64_t least = page;; least *= 2) {
        size_t kept = 0;
        EACH(i, *list)
            if (size_of(&list->at[i]) >= least)
                list->at[kept++] = list->at[i];
        list->count = kept;
        if (kept <= MOST_GAPS)
            return;
    }
}

static int by_start(const void *left, const void *right) {
    uint64_t a = ((const byte_range *)left)->start, b = ((const byte_range *)right)->start;
    return (a > b) - (a < b);
}

static void add_stretch(segment_plan *plan, Elf64_Phdr load, uint64_t start, uint64_t end) {
    uint64_t skipped = start - load.p_vaddr, file_end = load.p_vaddr + load.p_filesz;
    if (start == end)
        return;
    load.p_offset = segments_offset(plan, load.p_offset + skipped);
    load.p_vaddr += skipped;
    load.p_paddr += skipped;
    load.p_filesz = (end < file_end ? end : file_end) - start;
    load.p_memsz = end - start;
    if (load.p_align > plan->page)
        load.p_align = plan->page;
    PUSH(plan->segments, load);
}

static void split(segment_plan *plan, const Elf64_Phdr *load, gaps all) {
    uint64_t start = load->p_vaddr;
    EACH(i, all) {
        if (all.at[i].load != load)
            continue;
        add_stretch(plan, *load, start, all.at[i].addresses.start);
        start = all.at[i].addresses.end;
    }
    plan->end = load->p_vaddr + load->p_memsz;
    add_stretch(plan, *load, start, plan->end);
}

/* Segments that share bytes of the file would lose some that the other one needs. */
static bool check_removed(const segment_plan *plan, uint64_t front_size) {
    uint64_t end = front_size;
    EACH(i, plan->removed) {
        if (plan->removed.at[i].start < end)
            return FAIL("its ELF segments overlap; shrink the file as the linker wrote it");
        end = plan->removed.at[i].end;
    }
    return true;
}

bool segments_plan(const binary *file, uint64_t front_size, byte_ranges live, byte_ranges vacated,
                   segment_plan *out) {
    const Elf64_Phdr *first = NULL;
    gaps found = {0};
    *out = (segment_plan){.page = page_of(file)};
    EACH(i, file->segments) {
        const Elf64_Phdr *load = &file->segments.at[i];
        if (load->p_type != PT_LOAD)
            continue;
        /* The headers keep a section in their segment, by which strip tells where they are. */
        uint64_t start = load->p_vaddr;
        if (!first)
            start = live.count && live.at[0].start > start + front_size ? live.at[0].start
                                                                        : start + front_size;
        find_gaps(file, load, start, live, vacated, &found);
        first = first ? first : load;
    }
    if (!first || first->p_offset != 0 || first->p_filesz < front_size)
        return FAIL("its first ELF segment has no room for more program headers; link it with the "
                    "linker's own script");
    out->start = first->p_vaddr;
    keep_largest(&found, out->page);
    EACH(i, found) {
        const gap *next = &found.at[i];
        uint64_t offset = next->load->p_offset + next->addresses.start - next->load->p_vaddr;
        PUSH(out->removed, (byte_range){offset, offset + size_of(next) / out->page * out->page});
    }
    SORT(out->removed, by_start);
    TRY(check_removed(out, front_size));
    EACH(i, file->segments) {
        if (file->segments.at[i].p_type == PT_LOAD)
            split(out, &file->segments.at[i], found);
        else
            PUSH(out->segments, file->segments.at[i]);
    }
    return true;
}

uint64_t segments_offset(const segment_plan *plan, uint64_t old_offset) {
    uint64_t offset = old_offset;
    EACH(i, plan->removed) {
        byte_range range = plan->removed.at[i];
        if (old_offset > range.start)
            offset -= (old_offset < range.end ? old_offset : range.end) - range.start;
    }
    return offset;
}

void segments_add_load(segment_plan *plan, Elf64_Phdr load) {
    PUSH(plan->segments, load);
    Elf64_Phdr *place = &plan->segments.at[plan->segments.count - 1];
    for (; place > plan->segments.at && place[-1].p_type != PT_LOAD; place--)
        place[0] = place[-1];
    *place = load;
    plan->end = load.p_vaddr + load.p_memsz;
}
