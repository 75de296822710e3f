/* Finds the kernels of an image. A cubin has a section for each, an AMD code object has symbols
 * in one section, and PTX has lines that start functions. Any cut is correct: a good one lets the
 * model compare a kernel with its like from the first instruction on. */
#include "block_plan.h"

#include "hash.h"
#include "layout/little_endian.h"
#include "layout/ptx_lines.h"
#include "split_instructions.h"

#include <stdlib.h>

enum { SH_ADDR = 16, STT_FUNC = 2, FIRST_SPLIT_BRANCH_SM = 90 };

static bool add_piece(block_plan *plan, planned_piece piece) {
    if (piece.size == 0)
        return true;
    if (!KILN_RESERVE(plan->pieces, 1))
        return false;
    plan->pieces.at[plan->pieces.count++] = piece;
    return true;
}

/* An AMD function is padded with one short instruction over and over, which is far quicker to
 * decode as bytes. Returns the size without that. */
static size_t size_before_padding(const uint8_t *code, size_t size) {
    enum { WORD = 4, WORTH_A_PIECE = 32 };
    size_t end = size;
    while (end >= WORD && kiln_load32(code + end - WORD) == kiln_load32(code + size - WORD))
        end -= WORD;
    return size - end >= WORTH_A_PIECE ? end : size;
}

/* Padding, and what does not make a whole instruction at the end, is a piece of plain bytes. */
static bool add_kernel(block_plan *plan, planned_piece piece) {
    kiln_dialect dialect = plan->images[piece.image].dialect;
    const uint8_t *code = bytes_of_piece(plan, &piece);
    size_t size = kiln_is_sass(dialect) ? piece.size : size_before_padding(code, piece.size);
    uint32_t whole = (uint32_t)size_of_whole_instructions(code, size, dialect);
    planned_piece rest = {.kind = KILN_PIECE_BYTES,
                          .image = piece.image,
                          .offset = piece.offset + whole,
                          .size = piece.size - whole};
    piece.kind = KILN_PIECE_KERNEL;
    piece.size = whole;
    return add_piece(plan, piece) && add_piece(plan, rest);
}

static uint64_t hash_name(const uint8_t *image, const kiln_elf_layout *layout, uint32_t strings,
                          uint32_t offset) {
    if (strings >= layout->count || offset >= layout->sections[strings].size)
        return 0;
    const uint8_t *name = image + layout->sections[strings].offset + offset;
    size_t room = layout->sections[strings].size - offset;
    const uint8_t *end = memchr(name, 0, room);
    return kiln_load64(kiln_hash_bytes(name, end ? (size_t)(end - name) : room).bytes);
}

static const uint8_t *section_header(const uint8_t *image, const kiln_elf_layout *layout,
                                     uint32_t index) {
    return image + layout->headers + (size_t)index * KILN_ELF_SECTION_HEADER_BYTES;
}

/* A capsule's first word is the index of its kernel's section. */
static bool cut_cubin(block_plan *plan, uint32_t index, uint32_t *pieces_by_section) {
    const uint8_t *image = plan->inputs[index].bytes;
    const kiln_elf_layout *layout = &plan->images[index].elf.layout;
    for (uint32_t i = 0; i < layout->count; i++) {
        kiln_section section = layout->sections[i];
        planned_piece piece = {.image = index, .offset = section.offset, .size = section.size};
        bool done = true;
        if (section.kind == KILN_SECTION_CODE) {
            piece.name = hash_name(image, layout, layout->names,
                                   kiln_load32(section_header(image, layout, i)));
            pieces_by_section[i] = section.size >= 16 ? (uint32_t)plan->pieces.count : NO_PIECE;
            done = add_kernel(plan, piece);
        } else if (section.kind == KILN_SECTION_CAPSULE) {
            uint32_t code = section.size >= 4 ? kiln_load32(image + section.offset) : 0;
            piece.references[0] = code < i ? pieces_by_section[code] : NO_PIECE;
            piece.kind = piece.references[0] != NO_PIECE ? KILN_PIECE_CAPSULE : KILN_PIECE_BYTES;
            done = add_piece(plan, piece);
        }
        if (!done)
            return false;
    }
    return true;
}

typedef struct {
    uint32_t offset; /* in its section */
    uint64_t name;
} function_start;

typedef KILN_ARRAY(function_start) function_starts;

static int compare_starts(const void *a, const void *b) {
    const function_start *first = a, *second = b;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return (first->name > second->name) - (first->name < second->name);
}

static bool find_functions(const uint8_t *image, const kiln_elf_layout *layout, uint32_t code,
                           function_starts *starts) {
    uint64_t address = kiln_load64(section_header(image, layout, code) + SH_ADDR);
    for (uint32_t i = 0; i < layout->count; i++) {
        kiln_section table = layout->sections[i];
        size_t count = table.kind == KILN_SECTION_SYMBOLS ? table.size / KILN_ELF_SYMBOL_BYTES : 0;
        for (size_t row = 0; row < count; row++) {
            const uint8_t *symbol = image + table.offset + row * KILN_ELF_SYMBOL_BYTES;
            uint64_t offset = kiln_load64(symbol + KILN_ST_VALUE) - address;
            bool is_function = (symbol[KILN_ST_INFO] & 15) == STT_FUNC;
            if (!is_function || kiln_load16(symbol + KILN_ST_SHNDX) != code ||
                offset >= layout->sections[code].size)
                continue;
            if (!KILN_RESERVE(*starts, 1))
                return false;
            starts->at[starts->count++] = (function_start){
                .offset = (uint32_t)offset,
                .name = hash_name(image, layout, table.link, kiln_load32(symbol + KILN_ST_NAME)),
            };
        }
    }
    if (starts->count > 0)
        qsort(starts->at, starts->count, sizeof *starts->at, compare_starts);
    return true;
}

static bool cut_at_functions(block_plan *plan, uint32_t index, uint32_t code) {
    const kiln_elf_layout *layout = &plan->images[index].elf.layout;
    kiln_section section = layout->sections[code];
    function_starts starts = {0};
    bool done = find_functions(plan->inputs[index].bytes, layout, code, &starts);
    function_start current = {0};
    for (size_t i = 0; done && i <= starts.count; i++) {
        function_start next =
            i < starts.count ? starts.at[i] : (function_start){.offset = section.size};
        done = add_kernel(plan, (planned_piece){.image = index,
                                                .offset = section.offset + current.offset,
                                                .size = next.offset - current.offset,
                                                .name = current.name});
        current = next;
    }
    free(starts.at);
    return done;
}

static bool cut_code_object(block_plan *plan, uint32_t index) {
    const kiln_elf_layout *layout = &plan->images[index].elf.layout;
    for (uint32_t i = 0; i < layout->count; i++) {
        kiln_section section = layout->sections[i];
        planned_piece stray = {.kind = KILN_PIECE_BYTES,
                               .image = index,
                               .offset = section.offset,
                               .size = section.size};
        if (section.kind == KILN_SECTION_CODE && !cut_at_functions(plan, index, i))
            return false;
        if (section.kind == KILN_SECTION_CAPSULE && !add_piece(plan, stray))
            return false;
    }
    return true;
}

static bool starts_function(const uint8_t *line, size_t size) {
    static const char *const starts[] = {".entry ",         ".func ",        ".visible .entry ",
                                         ".visible .func ", ".weak .entry ", ".weak .func "};
    for (size_t i = 0; *line == '.' && i < sizeof starts / sizeof *starts; i++)
        if (size >= strlen(starts[i]) && memcmp(line, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool cut_ptx(block_plan *plan, uint32_t index) {
    block_input input = plan->inputs[index];
    planned_piece piece = {.kind = KILN_PIECE_FUNCTION, .image = index, .name = 1};
    for (uint32_t at = 0; at < input.size;) {
        const uint8_t *line = input.bytes + at, *newline = memchr(line, '\n', input.size - at);
        uint32_t size = (uint32_t)(newline ? (size_t)(newline + 1 - line) : input.size - at);
        if (starts_function(line, size)) {
            if (!add_piece(plan, piece))
                return false;
            piece.offset = at;
            piece.size = 0;
            piece.name = kiln_load64(kiln_hash_bytes(line, size).bytes);
        }
        piece.size += size;
        at += size;
    }
    return add_piece(plan, piece);
}

/* EF_AMDGPU_MACH of gfx600 to gfx90c, and of the later gfx9 parts and their generic targets. */
static bool is_before_gfx10(uint32_t machine) {
    static const uint8_t later_ones[] = {0x3a, 0x3b, 0x3c, 0x3f, 0x40,
                                         0x4b, 0x4c, 0x4f, 0x51, 0x5f};
    return machine <= 0x32 || memchr(later_ones, (int)machine, sizeof later_ones);
}

static bool cut_image(block_plan *plan, uint32_t index) {
    block_input input = plan->inputs[index];
    planned_image *image = &plan->images[index];
    if (input.size > INT32_MAX)
        return false;
    if (!elf_split(input.bytes, input.size, KILN_CUT_CODE_AND_CAPSULES, &image->elf)) {
        elf_pieces_free(&image->elf);
        image->dialect = KILN_DIALECT_PTX;
        if (ptx_is_readable(input.bytes, input.size))
            return cut_ptx(plan, index);
        return add_piece(plan, (planned_piece){.kind = KILN_PIECE_BYTES,
                                               .image = index,
                                               .size = (uint32_t)input.size});
    }
    const kiln_elf_layout *layout = &image->elf.layout;
    if (layout->machine == KILN_MACHINE_AMD) {
        image->dialect =
            is_before_gfx10(layout->architecture) ? KILN_DIALECT_GFX9 : KILN_DIALECT_GFX10;
        return cut_code_object(plan, index);
    }
    image->dialect =
        layout->architecture < FIRST_SPLIT_BRANCH_SM ? KILN_DIALECT_SM70 : KILN_DIALECT_SM90;
    uint32_t *pieces_by_section = calloc(layout->count, sizeof *pieces_by_section);
    bool done = pieces_by_section && cut_cubin(plan, index, pieces_by_section);
    free(pieces_by_section);
    return done;
}

bool cut_pieces(const block_input *inputs, size_t count, block_plan *plan) {
    *plan = (block_plan){.inputs = inputs, .image_count = count};
    plan->images = calloc(count + 1, sizeof *plan->images);
    if (!plan->images || !KILN_RESERVE(plan->pieces, 1))
        return false;
    plan->pieces.at[plan->pieces.count++] = (planned_piece){0};
    for (uint32_t i = 0; i < count; i++)
        if (!cut_image(plan, i))
            return false;
    return true;
}

void free_block_plan(block_plan *plan) {
    for (size_t i = 0; plan->images && i < plan->image_count; i++)
        elf_pieces_free(&plan->images[i].elf);
    free(plan->images);
    free(plan->pieces.at);
}
