#include "elf_tables.h"

#include "little_endian.h"

#include <stdlib.h>

enum { SHT_NOBITS = 8, STT_FUNC = 2, FEWEST_ROWS_FOR_COLUMNS = 8 };

/* Rewrites the number at `at` against `*previous`, which then becomes the number's true value. */
static void difference32(uint8_t *at, uint32_t *previous, kiln_direction direction) {
    uint32_t stored = kiln_load32(at);
    if (direction == KILN_TO_DIFFERENCES) {
        kiln_store32(at, stored - *previous);
        *previous = stored;
    } else {
        *previous += stored;
        kiln_store32(at, *previous);
    }
}

static void difference16(uint8_t *at, uint16_t *previous, kiln_direction direction) {
    uint16_t stored = kiln_load16(at);
    if (direction == KILN_TO_DIFFERENCES) {
        kiln_store16(at, (uint16_t)(stored - *previous));
        *previous = stored;
    } else {
        *previous = (uint16_t)(*previous + stored);
        kiln_store16(at, *previous);
    }
}

/* Returns the number's true value. */
static uint64_t difference64(uint8_t *at, uint64_t prediction, kiln_direction direction) {
    uint64_t stored = kiln_load64(at);
    if (direction == KILN_TO_DIFFERENCES) {
        kiln_store64(at, stored - prediction);
        return stored;
    }
    kiln_store64(at, stored + prediction);
    return stored + prediction;
}

/* Exchanges 0 with `other`, and is its own inverse. */
static uint64_t swap_with_zero(uint64_t value, uint64_t other) {
    if (value == other)
        return 0;
    return value == 0 ? other : value;
}

typedef struct {
    uint8_t *bytes;
    size_t rows, row_bytes;
} table;

static bool transpose(table of, kiln_direction direction) {
    if (of.rows < FEWEST_ROWS_FOR_COLUMNS)
        return true;
    uint8_t *copy = malloc(of.rows * of.row_bytes);
    if (!copy)
        return false;
    memcpy(copy, of.bytes, of.rows * of.row_bytes);
    size_t height = direction == KILN_TO_DIFFERENCES ? of.row_bytes : of.rows;
    size_t width = direction == KILN_TO_DIFFERENCES ? of.rows : of.row_bytes;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            of.bytes[y * width + x] = copy[x * height + y];
    free(copy);
    return true;
}

/* Where each string of a string table starts. */
typedef struct {
    uint32_t *at;
    uint32_t count;
} string_starts;

static bool find_strings(const uint8_t *image, const kiln_elf_layout *layout, uint32_t index,
                         string_starts *out) {
    *out = (string_starts){0};
    if (index >= layout->count || layout->sections[index].kind != KILN_SECTION_STRINGS)
        return true;
    const uint8_t *text = image + layout->sections[index].offset;
    uint32_t size = layout->sections[index].size;
    size_t capacity = 0;
    for (uint32_t start = 0; start < size;) {
        if (out->count == capacity) {
            capacity = capacity * 2 + 256;
            uint32_t *larger = realloc(out->at, capacity * sizeof *larger);
            if (!larger)
                return false;
            out->at = larger;
        }
        out->at[out->count++] = start;
        const uint8_t *end = memchr(text + start, 0, size - start);
        start = end ? (uint32_t)(end - text) + 1 : size;
    }
    return true;
}

/* The string's ordinal. An offset into the middle of a string is numbered after all the strings. */
static uint64_t ordinal_of(string_starts strings, uint32_t offset) {
    uint32_t low = 0, high = strings.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (strings.at[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < strings.count && strings.at[low] == offset)
        return low;
    return (uint64_t)strings.count + offset;
}

/* A name is the first field of its row. Rows without a name stay 0, and interrupt nothing. */
static bool rewrite_name_column(table of, string_starts strings, kiln_direction direction) {
    uint32_t previous = 0;
    for (size_t row = 0; row < of.rows; row++) {
        uint8_t *at = of.bytes + row * of.row_bytes;
        uint32_t stored = kiln_load32(at);
        uint64_t ordinal;
        if (direction == KILN_TO_DIFFERENCES) {
            ordinal = ordinal_of(strings, stored);
            if (ordinal > UINT32_MAX)
                return false;
            uint32_t step = (uint32_t)ordinal - previous;
            kiln_store32(at, (uint32_t)swap_with_zero(step, 0U - previous));
        } else {
            ordinal = (uint32_t)(previous + swap_with_zero(stored, 0U - previous));
            kiln_store32(at, ordinal < strings.count ? strings.at[ordinal]
                                                     : (uint32_t)ordinal - strings.count);
        }
        if (ordinal != 0)
            previous = (uint32_t)ordinal;
    }
    return true;
}

static bool rewrite_names(const uint8_t *image, const kiln_elf_layout *layout, table of,
                          uint32_t string_section, kiln_direction direction) {
    string_starts strings;
    bool done = find_strings(image, layout, string_section, &strings);
    if (done)
        done = rewrite_name_column(of, strings, direction);
    free(strings.at);
    return done;
}

static void rewrite_symbols(table symbols, const kiln_elf_layout *layout,
                            kiln_direction direction) {
    uint16_t section = 0;
    for (size_t row = 0; row < symbols.rows; row++) {
        uint8_t *symbol = symbols.bytes + row * symbols.row_bytes;
        difference16(symbol + KILN_ST_SHNDX, &section, direction);
        bool is_function = (symbol[KILN_ST_INFO] & 15) == STT_FUNC;
        /* A cubin's function nearly always runs to the end of its section. */
        if (layout->machine == KILN_MACHINE_NVIDIA && is_function && section < layout->count) {
            uint64_t rest = layout->sections[section].size - kiln_load64(symbol + KILN_ST_VALUE);
            difference64(symbol + KILN_ST_SIZE, rest, direction);
        }
    }
}

static void rewrite_relocations(table relocations, kiln_direction direction) {
    enum { R_OFFSET = 0, R_SYMBOL = 12, R_ADDEND = 16 };
    uint32_t offset = 0, symbol = 0, addend = 0;
    for (size_t row = 0; row < relocations.rows; row++) {
        uint8_t *relocation = relocations.bytes + row * relocations.row_bytes;
        difference32(relocation + R_OFFSET, &offset, direction);
        difference32(relocation + R_SYMBOL, &symbol, direction);
        if (relocations.row_bytes > R_ADDEND)
            difference32(relocation + R_ADDEND, &addend, direction);
    }
}

static bool rewrite_table(uint8_t *image, const kiln_elf_layout *layout, kiln_section section,
                          size_t row_bytes, kiln_direction direction) {
    table of = {
        .bytes = image + section.offset, .rows = section.size / row_bytes, .row_bytes = row_bytes};
    if (direction == KILN_FROM_DIFFERENCES && !transpose(of, direction))
        return false;
    if (section.kind == KILN_SECTION_SYMBOLS) {
        if (!rewrite_names(image, layout, of, section.link, direction))
            return false;
        rewrite_symbols(of, layout, direction);
    } else {
        rewrite_relocations(of, direction);
    }
    return direction == KILN_FROM_DIFFERENCES || transpose(of, direction);
}

/* The attributes of `.nv.info` that hold symbols or lists of offsets, under nvdisasm's names. */
enum {
    EIFMT_SVAL = 4,
    EIATTR_PARAM_CBANK = 0x0a,
    EIATTR_FRAME_SIZE = 0x11,
    EIATTR_MIN_STACK_SIZE = 0x12,
    EIATTR_EXIT_INSTR_OFFSETS = 0x1c,
    EIATTR_S2RCTAID_INSTR_OFFSETS = 0x1d,
    EIATTR_MAX_STACK_SIZE = 0x23,
    EIATTR_COOP_GROUP_INSTR_OFFSETS = 0x28,
    EIATTR_REGCOUNT = 0x2f,
    EIATTR_INT_WARP_WIDE_INSTR_OFFSETS = 0x31,
    EIATTR_MBARRIER_INSTR_OFFSETS = 0x39,
    EIATTR_UNUSED_LOAD_BYTE_OFFSET = 0x44,
    EIATTR_SYSCALL_OFFSETS = 0x46,
    EIATTR_ANNOTATIONS = 0x55,
};

static void rewrite_list(uint8_t *list, size_t size, size_t first, size_t stride,
                         kiln_direction direction) {
    uint32_t previous = 0;
    for (size_t at = first; at + 4 <= size; at += stride)
        difference32(list + at, &previous, direction);
}

/* An attribute is a format, a name, and 16 bits: a value, or the size of a value that follows. */
static void rewrite_attributes(uint8_t *bytes, size_t size, uint32_t *bank_symbol,
                               kiln_direction direction) {
    uint32_t function_symbol = 0;
    for (size_t at = 0; size - at >= 4;) {
        uint8_t name = bytes[at + 1], *value = bytes + at + 4;
        size_t value_size = bytes[at] == EIFMT_SVAL ? kiln_load16(bytes + at + 2) : 0;
        if (value_size > size - at - 4)
            return;
        at += 4 + value_size;
        if (value_size < 4)
            continue;
        switch (name) {
        case EIATTR_PARAM_CBANK:
            difference32(value, bank_symbol, direction);
            break;
        case EIATTR_FRAME_SIZE:
        case EIATTR_MIN_STACK_SIZE:
        case EIATTR_MAX_STACK_SIZE:
        case EIATTR_REGCOUNT:
            difference32(value, &function_symbol, direction);
            break;
        case EIATTR_EXIT_INSTR_OFFSETS:
        case EIATTR_S2RCTAID_INSTR_OFFSETS:
        case EIATTR_COOP_GROUP_INSTR_OFFSETS:
        case EIATTR_INT_WARP_WIDE_INSTR_OFFSETS:
        case EIATTR_SYSCALL_OFFSETS:
            rewrite_list(value, value_size, 0, 4, direction);
            break;
        case EIATTR_UNUSED_LOAD_BYTE_OFFSET:
            rewrite_list(value, value_size, 0, 8, direction);
            break;
        case EIATTR_ANNOTATIONS:
            rewrite_list(value, value_size, 4, 8, direction);
            break;
        case EIATTR_MBARRIER_INSTR_OFFSETS:
            rewrite_list(value, value_size, 0, 16, direction);
            break;
        default:
            break;
        }
    }
}

/* A cubin's `.debug_frame` is 64-bit DWARF, in which each FDE points at the CIE before it. Any
 * other unloaded section fails the first test. */
static void rewrite_frames(uint8_t *bytes, size_t size) {
    enum { LENGTH = 4, CIE_POINTER = 12, SMALLEST_ENTRY = 20 };
    uint64_t last_cie = 0;
    for (size_t at = 0; size - at >= SMALLEST_ENTRY && kiln_load32(bytes + at) == UINT32_MAX;) {
        uint64_t length = kiln_load64(bytes + at + LENGTH);
        uint64_t pointer = kiln_load64(bytes + at + CIE_POINTER);
        if (length < sizeof pointer || length > size - at - CIE_POINTER)
            return;
        if (pointer == UINT64_MAX)
            last_cie = at;
        else
            kiln_store64(bytes + at + CIE_POINTER, swap_with_zero(pointer, last_cie));
        at += CIE_POINTER + (size_t)length;
    }
}

static table headers_of(uint8_t *image, const kiln_elf_layout *layout) {
    return (table){.bytes = image + layout->headers,
                   .rows = layout->count,
                   .row_bytes = KILN_ELF_SECTION_HEADER_BYTES};
}

bool kiln_elf_rewrite_sections(uint8_t *image, const kiln_elf_layout *layout,
                               kiln_direction direction) {
    enum { REL_BYTES = 16, RELA_BYTES = 24 };
    uint32_t bank_symbol = 0;
    bool done = rewrite_names(image, layout, headers_of(image, layout), layout->names, direction);
    for (uint32_t i = 0; done && i < layout->count; i++) {
        kiln_section section = layout->sections[i];
        switch (section.kind) {
        case KILN_SECTION_SYMBOLS:
            done = rewrite_table(image, layout, section, KILN_ELF_SYMBOL_BYTES, direction);
            break;
        case KILN_SECTION_REL:
            done = rewrite_table(image, layout, section, REL_BYTES, direction);
            break;
        case KILN_SECTION_RELA:
            done = rewrite_table(image, layout, section, RELA_BYTES, direction);
            break;
        case KILN_SECTION_ATTRIBUTES:
            rewrite_attributes(image + section.offset, section.size, &bank_symbol, direction);
            break;
        case KILN_SECTION_UNLOADED:
            rewrite_frames(image + section.offset, section.size);
            break;
        default:
            break;
        }
    }
    return done;
}

bool kiln_elf_rewrite_headers(uint8_t *image, const kiln_elf_layout *layout,
                              kiln_direction direction) {
    table headers = headers_of(image, layout);
    if (direction == KILN_FROM_DIFFERENCES && !transpose(headers, direction))
        return false;
    uint64_t end = 0;
    uint16_t info = 0;
    for (size_t row = 0; row < headers.rows; row++) {
        uint8_t *header = headers.bytes + row * headers.row_bytes;
        uint64_t alignment = kiln_load64(header + KILN_SH_ADDRALIGN);
        uint64_t padding = alignment ? (0 - end) & (alignment - 1) : 0;
        end = difference64(header + KILN_SH_OFFSET, end + padding, direction);
        if (kiln_load32(header + KILN_SH_TYPE) != SHT_NOBITS)
            end += kiln_load64(header + KILN_SH_SIZE);
        /* The upper half of a code section's sh_info is its count of registers. */
        difference16(header + KILN_SH_INFO, &info, direction);
    }
    return direction == KILN_FROM_DIFFERENCES || transpose(headers, direction);
}
