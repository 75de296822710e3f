/* The inverse of the transform in sass_streams.h.
 *
 * The loop over instructions checks no stream's end. An instruction takes only a few bytes from
 * each, so however damaged they are, it stays within kiln_sass_overread() of a place that was
 * checked. */
#include "sass_streams.h"

#include "layout/elf_join.h"
#include "layout/little_endian.h"
#include "varint.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    const uint8_t *items;
    uint32_t count;
} item_list;

typedef struct {
    const uint8_t *runs[KILN_SASS_STREAMS];
    uint32_t sizes[KILN_SASS_STREAMS];
    const kiln_section *section; /* where it starts */
    uint32_t skip;               /* instructions of that section that earlier slices have */
    uint32_t instructions;
} slice;

typedef struct {
    item_list shapes, controls;
    slice *slices;
    uint8_t *image;
    atomic_bool damaged;
} cubin;

/* What the instructions of a slice leave for the next. */
typedef struct {
    const uint8_t *shapes, *controls, *guards, *sources;
    const uint8_t *sorted[KILN_SASS_SORTED_STREAMS];
    uint32_t places[KILN_SASS_KEYS][KILN_SASS_SORTED_STREAMS]; /* in the sorted runs */
    uint64_t results; /* the last eight destinations, the newest lowest */
    uint8_t operands[KILN_SASS_OPCODES][KILN_SASS_SOURCE_COUNT]; /* each opcode's last sources */
} slice_state;

enum {
    IMMEDIATES = KILN_SASS_IMMEDIATES - KILN_SASS_FIRST_SORTED,
    DESTINATIONS = KILN_SASS_DESTINATIONS - KILN_SASS_FIRST_SORTED,
    FAR_SOURCES = KILN_SASS_FAR_SOURCES - KILN_SASS_FIRST_SORTED,
    MOST_READ = 8 /* at once, from a place that it may not move past */
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

size_t kiln_sass_overread(size_t image_size) {
    size_t instructions = image_size / KILN_SASS_BYTES;
    if (instructions > KILN_SASS_SLICE_INSTRUCTIONS)
        instructions = KILN_SASS_SLICE_INSTRUCTIONS;
    return 2 * KILN_SASS_MOST_RUN_BYTES * instructions + MOST_READ;
}

ALWAYS_INLINE uint32_t read_number(const uint8_t **at) {
    uint32_t first = *(*at)++;
    if (__builtin_expect(first < KILN_SASS_SHORT_NUMBERS, 1))
        return first;
    if (first < KILN_SASS_LONG_NUMBER)
        return KILN_SASS_SHORT_NUMBERS + ((first - KILN_SASS_SHORT_NUMBERS) << 8 | *(*at)++);
    *at += 3;
    return kiln_load32(*at - 4) >> 8;
}

/* All ones if `bit` is 1. Which operands an instruction has is too irregular for branches. */
ALWAYS_INLINE uint32_t mask_of(uint32_t bit) {
    return 0 - bit;
}

typedef struct {
    const uint8_t *codes, *far;
    uint64_t results;
    uint32_t overwritten; /* 256 plus the source that is also the destination, or 0 */
} source_reader;

/* Returns the register, or 0 if `present` is 0. */
ALWAYS_INLINE uint32_t read_source(source_reader *in, uint32_t present, uint8_t *last) {
    uint32_t code = *in->codes, distance = code & KILN_SASS_DISTANCE_MASK, is_far = distance == 0;
    uint32_t near = (uint32_t)(in->results >> ((8 * distance - 8) & 63)), far = *last + *in->far;
    uint32_t value = (near ^ ((near ^ far) & mask_of(is_far))) & 255 & mask_of(present);
    in->codes += present;
    in->far += present & is_far;
    in->overwritten |= (256 + value) & mask_of(present & code / KILN_SASS_OVERWRITTEN);
    *last = (uint8_t)((*last & ~mask_of(present)) | value);
    return value;
}

static bool write_instructions(const cubin *from, slice_state *state, uint8_t *out,
                               uint32_t count) {
    const item_list shapes = from->shapes, controls = from->controls;
    const uint8_t *next_shape = state->shapes, *next_control = state->controls;
    const uint8_t *next_guard = state->guards, *far_sources = state->sorted[FAR_SOURCES];
    const uint8_t *immediates = state->sorted[IMMEDIATES];
    const uint8_t *destinations = state->sorted[DESTINATIONS];
    source_reader sources = {.codes = state->sources, .results = state->results};
    for (; count; count--, out += KILN_SASS_BYTES) {
        uint32_t shape_number = read_number(&next_shape), control = read_number(&next_control);
        if (shape_number >= shapes.count || control >= controls.count)
            return false;
        const uint8_t *shape = shapes.items + (size_t)shape_number * KILN_SASS_BYTES;
        uint64_t low = kiln_load64(shape), high = kiln_load64(shape + 8) & UINT64_MAX >> 24;
        uint32_t has = shape[KILN_SHAPE_OPERANDS];
        uint32_t *places = state->places[low % KILN_SASS_KEYS];
        uint8_t *last = state->operands[low % KILN_SASS_OPCODES];

        uint32_t has_guard = has / KILN_SHAPE_HAS_GUARD & 1;
        low |= (*next_guard & mask_of(has_guard) & 15) << 12;
        next_guard += has_guard;

        const uint8_t *immediate = immediates + places[IMMEDIATES];
        uint32_t has_offset = has / KILN_SHAPE_HAS_OFFSET & 1;
        uint32_t size = shape[KILN_SHAPE_IMMEDIATE_BYTES] & 7;
        low |= (*immediate & mask_of(has_offset)) << 8 * KILN_SASS_DESTINATION;
        low |= (kiln_load32(immediate + has_offset) & ((UINT64_C(1) << 8 * size) - 1))
               << 8 * (KILN_SASS_SOURCE_B + (shape[KILN_SHAPE_IMMEDIATE_SKIP] & 1));
        places[IMMEDIATES] += has_offset + size;

        sources.far = far_sources + places[FAR_SOURCES];
        sources.overwritten = 0;
        low |= (uint64_t)read_source(&sources, has & 1, &last[0]) << 8 * KILN_SASS_SOURCE_A;
        low |= (uint64_t)read_source(&sources, has >> 1 & 1, &last[1]) << 8 * KILN_SASS_SOURCE_B;
        high |= read_source(&sources, has >> 2 & 1, &last[2]);
        places[FAR_SOURCES] = (uint32_t)(sources.far - far_sources);

        uint32_t has_result = has / KILN_SHAPE_HAS_DESTINATION & 1;
        uint32_t is_stored = has_result & (sources.overwritten == 0);
        uint32_t stored = destinations[places[DESTINATIONS]];
        uint32_t result = ((stored & mask_of(is_stored)) | sources.overwritten) & 255;
        result &= mask_of(has_result);
        places[DESTINATIONS] += is_stored;
        sources.results = sources.results << 8 * has_result | result;
        low |= result << 8 * KILN_SASS_DESTINATION;

        high |= (uint64_t)kiln_load32(controls.items + (size_t)control * KILN_SASS_CONTROL_BYTES)
                << 40;
        kiln_store64(out, low);
        kiln_store64(out + 8, high);
    }
    state->shapes = next_shape;
    state->controls = next_control;
    state->guards = next_guard;
    state->sources = sources.codes;
    state->results = sources.results;
    return true;
}

/* A sorted run is described by pairs: how far the key goes up, and the size of that key's part. */
static bool find_keys(const slice *from, slice_state *state) {
    kiln_reader in = kiln_reader_of(from->runs[KILN_SASS_SLICES], from->sizes[KILN_SASS_SLICES]);
    for (size_t s = 0; s < KILN_SASS_SORTED_STREAMS; s++) {
        state->sorted[s] = from->runs[KILN_SASS_FIRST_SORTED + s];
        uint32_t size = from->sizes[KILN_SASS_FIRST_SORTED + s];
        for (uint32_t place = 0, key = 0; place < size;) {
            key += kiln_read_varint(&in);
            uint32_t bytes = kiln_read_varint(&in);
            if (in.overrun || key >= KILN_SASS_KEYS || bytes > size - place)
                return false;
            state->places[key][s] = place;
            place += bytes;
        }
    }
    return in.at == in.end;
}

static uint32_t instructions_of(const kiln_section *section) {
    return section->kind == KILN_SECTION_CODE ? section->size / KILN_SASS_BYTES : 0;
}

static bool write_slice(const cubin *self, const slice *from) {
    slice_state state = {.shapes = from->runs[KILN_SASS_SHAPES],
                         .controls = from->runs[KILN_SASS_CONTROLS],
                         .guards = from->runs[KILN_SASS_GUARDS],
                         .sources = from->runs[KILN_SASS_SOURCES]};
    if (!find_keys(from, &state))
        return false;
    const kiln_section *section = from->section;
    for (uint32_t left = from->instructions, skip = from->skip; left; section++, skip = 0) {
        uint32_t count = instructions_of(section) - skip;
        count = count < left ? count : left;
        uint8_t *out = self->image + section->offset + (size_t)skip * KILN_SASS_BYTES;
        if (count && !write_instructions(self, &state, out, count))
            return false;
        left -= count;
    }
    return state.shapes == from->runs[KILN_SASS_SHAPES] + from->sizes[KILN_SASS_SHAPES] &&
           state.sources == from->runs[KILN_SASS_SOURCES] + from->sizes[KILN_SASS_SOURCES];
}

static void run_slice(void *context, size_t index) {
    cubin *self = context;
    if (!write_slice(self, &self->slices[index]))
        self->damaged = true;
}

static item_list read_list(kiln_reader *in, size_t item_size) {
    uint32_t count = kiln_read_varint(in);
    return (item_list){.items = kiln_read_bytes(in, count * item_size), .count = count};
}

/* A slice's entry is the sizes of its runs, then the size of its keys' pairs, and the pairs. */
static bool find_runs(const kiln_share *shares, slice *slices, size_t count) {
    kiln_reader streams[KILN_SASS_STREAMS], *entries = &streams[KILN_SASS_SLICES];
    for (size_t s = 0; s < KILN_SASS_STREAMS; s++)
        streams[s] = kiln_reader_of(shares[s].bytes, shares[s].size);
    for (slice *next = slices; next < slices + count; next++) {
        for (size_t s = KILN_SASS_FIRST_RUN; s < KILN_SASS_STREAMS; s++) {
            next->sizes[s] = kiln_read_varint(entries);
            next->runs[s] = kiln_read_bytes(&streams[s], next->sizes[s]);
        }
        next->sizes[KILN_SASS_SLICES] = kiln_read_varint(entries);
        next->runs[KILN_SASS_SLICES] = kiln_read_bytes(entries, next->sizes[KILN_SASS_SLICES]);
    }
    for (size_t s = KILN_SASS_SLICES; s < KILN_SASS_STREAMS; s++)
        if (streams[s].overrun || streams[s].at != streams[s].end)
            return false;
    return true;
}

static void find_starts(const kiln_elf_layout *layout, uint32_t instructions, slice *slices) {
    const kiln_section *section = layout->sections;
    uint32_t before = 0; /* the instructions in earlier sections */
    for (uint32_t start = 0; start < instructions; start += KILN_SASS_SLICE_INSTRUCTIONS) {
        while (before + instructions_of(section) <= start)
            before += instructions_of(section++);
        uint32_t left = instructions - start;
        *slices++ =
            (slice){.section = section,
                    .skip = start - before,
                    .instructions =
                        left < KILN_SASS_SLICE_INSTRUCTIONS ? left : KILN_SASS_SLICE_INSTRUCTIONS};
    }
}

static kiln_status write_code(cubin *self, const kiln_share *shares,
                              const kiln_elf_layout *layout) {
    uint32_t instructions = 0;
    for (uint32_t i = 0; i < layout->count; i++) {
        if (layout->sections[i].kind == KILN_SECTION_CODE &&
            layout->sections[i].size % KILN_SASS_BYTES)
            return KILN_ERROR_DAMAGED;
        instructions += instructions_of(&layout->sections[i]);
    }
    size_t count = (instructions + KILN_SASS_SLICE_INSTRUCTIONS - 1) / KILN_SASS_SLICE_INSTRUCTIONS;
    self->slices = malloc((count + 1) * sizeof *self->slices);
    if (!self->slices)
        return KILN_ERROR_MEMORY;
    find_starts(layout, instructions, self->slices);
    self->damaged = !find_runs(shares, self->slices, count);
    if (!self->damaged)
        kiln_parallel(count, run_slice, self);
    free(self->slices);
    return self->damaged ? KILN_ERROR_DAMAGED : KILN_OK;
}

kiln_status kiln_sass_invert(const kiln_share *shares, const kiln_share *first,
                             const kiln_block_output *image) {
    kiln_reader lists = kiln_reader_of(first[KILN_SASS_LISTS].bytes, first[KILN_SASS_LISTS].size);
    cubin self = {.image = image->bytes};
    self.shapes = read_list(&lists, KILN_SASS_BYTES);
    self.controls = read_list(&lists, KILN_SASS_CONTROL_BYTES);
    if (lists.overrun)
        return KILN_ERROR_DAMAGED;
    kiln_elf_layout layout;
    kiln_status status =
        kiln_elf_join(shares[KILN_SASS_TABLES].bytes, shares[KILN_SASS_TABLES].size, KILN_CUT_CODE,
                      image->bytes, image->size, &layout);
    if (status == KILN_OK)
        status = write_code(&self, shares, &layout);
    free(layout.sections);
    return status;
}
