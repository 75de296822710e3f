/* The transform in runtime/codec/streams/sass_streams.h. It reads a block's code three times: for
 * the operands that each opcode has, for the lists, and to fill the streams. */
#include "item_list.h"
#include "layout/elf_split.h"
#include "sass_shapes.h"
#include "transforms.h"

#include <stdlib.h>

enum { SLICE_RUN_BYTES = KILN_SASS_SLICE_INSTRUCTIONS * KILN_SASS_MOST_RUN_BYTES };

/* One slice's bytes for one stream. For a sorted stream, `keys` has each byte's key. */
typedef struct {
    uint32_t size;
    uint8_t bytes[SLICE_RUN_BYTES];
    uint16_t keys[SLICE_RUN_BYTES];
} run;

/* What the decoder will know when it comes to an instruction. */
typedef struct {
    uint32_t instructions;
    uint8_t results[KILN_SASS_MOST_DISTANCE]; /* the newest first */
    uint8_t operands[KILN_SASS_OPCODES][KILN_SASS_SOURCE_COUNT];
} slice_history;

typedef struct {
    stream_set *out;
    uint8_t registers[KILN_SASS_OPCODES];
    item_list shapes, controls;
    slice_history history;
    run runs[KILN_SASS_STREAMS];
} transformer;

typedef bool instruction_visitor(transformer *self, const uint8_t *instruction);

static inline __attribute__((always_inline)) bool visit_code(transformer *self,
                                                             const block_input *image,
                                                             const kiln_elf_layout *layout,
                                                             instruction_visitor *visit) {
    for (const kiln_section *next = layout->sections; next < layout->sections + layout->count;
         next++) {
        if (next->kind != KILN_SECTION_CODE)
            continue;
        if (next->size % KILN_SASS_BYTES)
            return false;
        for (uint32_t at = 0; at < next->size; at += KILN_SASS_BYTES)
            if (!visit(self, image->bytes + next->offset + at))
                return false;
    }
    return true;
}

static bool note_registers(transformer *self, const uint8_t *instruction) {
    self->registers[sass_opcode(instruction)] |= sass_registers_seen(instruction);
    return true;
}

static item_bytes item_of(const uint8_t *bytes, size_t size) {
    item_bytes item = {0};
    memcpy(&item, bytes, size);
    return item;
}

static item_bytes control_of(const uint8_t *instruction) {
    return item_of(instruction + KILN_SASS_CONTROL, KILN_SASS_CONTROL_BYTES);
}

static bool list_items(transformer *self, const uint8_t *instruction) {
    uint8_t shape[KILN_SASS_BYTES];
    sass_shape_of(instruction, self->registers[sass_opcode(instruction)], shape);
    return item_list_add(&self->shapes, item_of(shape, sizeof shape)) &&
           item_list_add(&self->controls, control_of(instruction));
}

/* ---- A slice's runs ---- */

static void put(run *to, uint32_t byte) {
    to->bytes[to->size++] = (uint8_t)byte;
}

static void put_sorted(run *to, uint32_t opcode, uint32_t byte) {
    to->keys[to->size] = (uint16_t)(opcode % KILN_SASS_KEYS);
    put(to, byte);
}

static void put_number(run *to, uint32_t number) {
    uint32_t rare = number - KILN_SASS_SHORT_NUMBERS;
    if (number < KILN_SASS_SHORT_NUMBERS) {
        put(to, number);
    } else if (KILN_SASS_SHORT_NUMBERS + (rare >> 8) < KILN_SASS_LONG_NUMBER) {
        put(to, KILN_SASS_SHORT_NUMBERS + (rare >> 8));
        put(to, rare);
    } else {
        put(to, KILN_SASS_LONG_NUMBER);
        for (unsigned shift = 0; shift < 24; shift += 8)
            put(to, number >> shift);
    }
}

/* Appends the run to its stream with the lowest key's bytes first, and describes it in `pairs`. */
static bool sort_run(const run *from, kiln_byte_array *stream, kiln_byte_array *pairs) {
    uint32_t sizes[KILN_SASS_KEYS] = {0}, places[KILN_SASS_KEYS];
    for (uint32_t i = 0; i < from->size; i++)
        sizes[from->keys[i]]++;
    for (uint32_t key = 0, place = 0, previous = 0; key < KILN_SASS_KEYS; key++) {
        places[key] = place;
        place += sizes[key];
        if (!sizes[key])
            continue;
        if (!streams_add_varint(pairs, key - previous) || !streams_add_varint(pairs, sizes[key]))
            return false;
        previous = key;
    }
    if (!KILN_RESERVE(*stream, from->size))
        return false;
    for (uint32_t i = 0; i < from->size; i++)
        stream->at[stream->count + places[from->keys[i]]++] = from->bytes[i];
    stream->count += from->size;
    return true;
}

static bool end_slice(transformer *self) {
    kiln_byte_array *streams = self->out->streams, *entries = &streams[KILN_SASS_SLICES];
    kiln_byte_array pairs = {0};
    bool ok = true;
    for (size_t s = KILN_SASS_FIRST_RUN; ok && s < KILN_SASS_STREAMS; s++) {
        run *next = &self->runs[s];
        ok = streams_add_varint(entries, next->size) &&
             (s < KILN_SASS_FIRST_SORTED ? kiln_append_bytes(&streams[s], next->bytes, next->size)
                                         : sort_run(next, &streams[s], &pairs));
        next->size = 0;
    }
    ok = ok && streams_add_varint(entries, (uint32_t)pairs.count) &&
         kiln_append_bytes(entries, pairs.at, pairs.count);
    free(pairs.at);
    memset(&self->history, 0, sizeof self->history);
    return ok;
}

/* ---- An instruction's operands ---- */

static uint32_t distance_of(const slice_history *history, uint8_t source) {
    for (uint32_t i = 0; i < KILN_SASS_MOST_DISTANCE; i++)
        if (history->results[i] == source)
            return i + 1;
    return 0;
}

static void put_registers(transformer *self, const uint8_t *instruction, uint32_t has) {
    uint32_t opcode = sass_opcode(instruction);
    uint8_t *last = self->history.operands[opcode], result = instruction[KILN_SASS_DESTINATION];
    bool result_is_due = has & KILN_SHAPE_HAS_DESTINATION;
    for (uint32_t r = 0; r < KILN_SASS_SOURCE_COUNT; r++) {
        if (!(has >> r & 1))
            continue;
        uint8_t source = instruction[sass_register_bytes[r]];
        uint32_t code = distance_of(&self->history, source);
        if (!code)
            put_sorted(&self->runs[KILN_SASS_FAR_SOURCES], opcode, (uint8_t)(source - last[r]));
        if (result_is_due && source == result) {
            code |= KILN_SASS_OVERWRITTEN;
            result_is_due = false;
        }
        put(&self->runs[KILN_SASS_SOURCES], code);
        last[r] = source;
    }
    if (result_is_due)
        put_sorted(&self->runs[KILN_SASS_DESTINATIONS], opcode, result);
    if (has & KILN_SHAPE_HAS_DESTINATION) {
        memmove(self->history.results + 1, self->history.results, KILN_SASS_MOST_DISTANCE - 1);
        self->history.results[0] = result;
    }
}

static bool put_instruction(transformer *self, const uint8_t *instruction) {
    uint32_t opcode = sass_opcode(instruction);
    uint8_t shape[KILN_SASS_BYTES];
    sass_shape_of(instruction, self->registers[opcode], shape);
    uint32_t has = shape[KILN_SHAPE_OPERANDS];
    const uint8_t *immediate = instruction + KILN_SASS_SOURCE_B + shape[KILN_SHAPE_IMMEDIATE_SKIP];
    run *runs = self->runs;
    put_number(&runs[KILN_SASS_SHAPES],
               item_list_number(&self->shapes, item_of(shape, sizeof shape)));
    put_number(&runs[KILN_SASS_CONTROLS],
               item_list_number(&self->controls, control_of(instruction)));
    if (has & KILN_SHAPE_HAS_GUARD)
        put(&runs[KILN_SASS_GUARDS], instruction[KILN_SASS_GUARD] >> 4);
    if (has & KILN_SHAPE_HAS_OFFSET)
        put_sorted(&runs[KILN_SASS_IMMEDIATES], opcode, instruction[KILN_SASS_DESTINATION]);
    for (uint32_t i = 0; i < shape[KILN_SHAPE_IMMEDIATE_BYTES]; i++)
        put_sorted(&runs[KILN_SASS_IMMEDIATES], opcode, immediate[i]);
    put_registers(self, instruction, has);
    return ++self->history.instructions < KILN_SASS_SLICE_INSTRUCTIONS || end_slice(self);
}

/* ---- A block ---- */

static bool put_image(transformer *self, const block_input *image, const elf_pieces *pieces) {
    if (!kiln_append_bytes(&self->out->streams[KILN_SASS_TABLES], pieces->tables,
                           pieces->tables_size))
        return false;
    if (!visit_code(self, image, &pieces->layout, put_instruction))
        return false;
    if (self->history.instructions && !end_slice(self))
        return false;
    return streams_end_image(self->out);
}

static bool transform(transformer *self, const block_input *images, size_t count,
                      elf_pieces *pieces) {
    kiln_byte_array *lists = &self->out->streams[KILN_SASS_LISTS];
    for (size_t i = 0; i < count; i++)
        if (!elf_split(images[i].bytes, images[i].size, KILN_CUT_CODE, &pieces[i]) ||
            !visit_code(self, &images[i], &pieces[i].layout, note_registers))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!visit_code(self, &images[i], &pieces[i].layout, list_items))
            return false;
    if (!item_list_finish(&self->shapes, KILN_SASS_BYTES, lists) ||
        !item_list_finish(&self->controls, KILN_SASS_CONTROL_BYTES, lists))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!put_image(self, &images[i], &pieces[i]))
            return false;
    return true;
}

bool transform_sass(const block_input *images, size_t count, stream_set *out) {
    transformer *self = calloc(1, sizeof *self);
    elf_pieces *pieces = calloc(count, sizeof *pieces);
    bool ok = self && pieces;
    if (ok) {
        self->out = out;
        ok = transform(self, images, count, pieces);
        for (size_t i = 0; i < count; i++)
            elf_pieces_free(&pieces[i]);
        item_list_free(&self->shapes);
        item_list_free(&self->controls);
    }
    free(pieces);
    free(self);
    return ok;
}
