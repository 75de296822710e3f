#include "ptx_tokenise.h"

#include "ptx_lines.h"

#include <stdlib.h>

enum { LONGEST_LEB128 = 5, REMEMBERED_NUMBERS = 1 << 16 };

typedef struct {
    uint32_t newest, far;
    uint32_t last_function[REMEMBERED_NUMBERS]; /* which function last used each number */
} numbering;

typedef struct {
    kiln_byte_array *streams;
    ptx_reader reader;
    ptx_line line;
    uint32_t function;
    numbering numberings[KILN_PTX_NUMBER_KINDS];
    uint32_t taken_codes[KILN_PTX_CODES];
    uint16_t codes[KILN_PTX_MOST_CODED];
} tokeniser;

/* put_line() has reserved the room. */
static void put_byte(kiln_byte_array *stream, uint32_t byte) {
    stream->at[stream->count++] = (uint8_t)byte;
}

static void put_leb128(kiln_byte_array *stream, uint32_t value) {
    for (; value >= 0x80; value >>= 7)
        put_byte(stream, value | 0x80);
    put_byte(stream, value);
}

static void put_register(tokeniser *t, uint32_t number, numbering *of) {
    kiln_byte_array *lines = &t->streams[KILN_PTX_LINES];
    uint32_t *last_function = &of->last_function[number % REMEMBERED_NUMBERS];
    bool is_first_use = *last_function != t->function;
    *last_function = t->function;

    uint32_t near_token = number - of->newest + KILN_PTX_NEWEST;
    uint32_t far_token = number - of->far + KILN_PTX_LAST_FAR;
    if (near_token < KILN_PTX_FIRST_FAR) {
        put_byte(lines, near_token);
        if (near_token > KILN_PTX_NEWEST)
            of->newest = number;
    } else if (!is_first_use && far_token >= KILN_PTX_FIRST_FAR && far_token < KILN_PTX_SET_FAR) {
        put_byte(lines, far_token);
        of->far = number;
    } else {
        put_byte(lines, is_first_use ? KILN_PTX_SET_NEWEST : KILN_PTX_SET_FAR);
        put_leb128(&t->streams[KILN_PTX_FAR], number);
        *(is_first_use ? &of->newest : &of->far) = number;
    }
}

static bool put_shape(tokeniser *t) {
    const ptx_line *line = &t->line;
    bool has_code = line->shape < KILN_PTX_MOST_CODED;
    if (line->shape_is_new) {
        if (!kiln_append_bytes(&t->streams[KILN_PTX_SHAPES], line->shape_text, line->shape_size))
            return false;
        if (has_code) {
            uint16_t code = kiln_ptx_code_for(line->shape_text, line->shape_size, t->taken_codes);
            t->taken_codes[code] = 1;
            t->codes[line->shape] = code;
        }
    }
    uint32_t code = has_code ? t->codes[line->shape] : KILN_PTX_CODES - 1;
    put_byte(&t->streams[KILN_PTX_LINES], code);
    put_byte(&t->streams[KILN_PTX_LINES], code >> 8);
    if (!has_code)
        put_leb128(&t->streams[KILN_PTX_FAR], line->shape);
    return true;
}

static bool put_line(tokeniser *t) {
    const ptx_line *line = &t->line;
    for (int stream = 0; stream < KILN_PTX_STREAMS; stream++)
        if (!KILN_RESERVE(t->streams[stream], (size_t)(line->number_count + 1) * LONGEST_LEB128))
            return false;
    if (!put_shape(t))
        return false;
    if (line->starts_function) {
        kiln_byte_array *names = &t->streams[KILN_PTX_NAMES];
        if (!kiln_append_bytes(names, t->reader.name, t->reader.name_size))
            return false;
        if (!kiln_append_bytes(names, "\n", 1))
            return false;
        t->function++;
    }
    for (uint32_t i = 0; i < line->number_count; i++) {
        if (line->kinds[i] == KILN_PTX_CONSTANT)
            put_leb128(&t->streams[KILN_PTX_CONSTANTS], line->numbers[i]);
        else
            put_register(t, line->numbers[i], &t->numberings[line->kinds[i]]);
    }
    return true;
}

bool ptx_tokenise(const uint8_t *text, size_t size, kiln_byte_array streams[KILN_PTX_STREAMS]) {
    if (!ptx_is_readable(text, size))
        return false;
    tokeniser *t = calloc(1, sizeof *t);
    if (!t)
        return false;
    t->streams = streams;
    t->function = 1;
    bool done = true;
    for (const uint8_t *at = text; done && at < text + size;) {
        done = ptx_read_line(&t->reader, &at, text + size, &t->line);
        if (done)
            done = put_line(t);
    }
    ptx_reader_free(&t->reader);
    free(t);
    return done;
}
