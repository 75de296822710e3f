#include "ptx_tokens.h"

#include "byte_reader.h"

#include <stdlib.h>

static kiln_byte_reader reader_of(kiln_ptx_tokens stream) {
    return kiln_reader_of(stream.bytes, stream.size);
}

/* With its newline. */
static kiln_ptx_tokens read_line(kiln_byte_reader *in) {
    const uint8_t *start = in->at, *newline = memchr(start, '\n', (size_t)(in->end - start));
    if (!newline) {
        in->overrun = true;
        return (kiln_ptx_tokens){.bytes = (const uint8_t *)"\n", .size = 1};
    }
    in->at = newline + 1;
    return (kiln_ptx_tokens){.bytes = start, .size = (size_t)(in->at - start)};
}

uint16_t kiln_ptx_code_for(const uint8_t *shape, size_t size, const uint32_t *taken) {
    uint32_t hash = (uint32_t)size;
    for (size_t i = 0; i < size && i < 256; i++)
        hash = (hash + shape[i]) * 0x9e3779b1U;
    /* An odd step that depends on the hash keeps similar shapes from forming one long run. */
    uint16_t code = (uint16_t)(hash >> 16), step = (uint16_t)(hash >> 4 | 1);
    while (taken[code] != 0 || code == KILN_PTX_CODES - 1)
        code = (uint16_t)(code + step);
    return code;
}

/* `by_code` gets each shape's first fragment, plus one. */
static kiln_status read_shapes(kiln_byte_reader in, kiln_ptx_shapes *shapes, uint32_t *by_code) {
    for (size_t number = 0; in.at < in.end; number++) {
        kiln_ptx_tokens shape = read_line(&in);
        if (in.overrun)
            return KILN_ERROR_DAMAGED;
        if (!kiln_ptx_add_shape(shapes, shape.bytes, shape.size))
            return KILN_ERROR_MEMORY;
        if (number < KILN_PTX_MOST_CODED)
            by_code[kiln_ptx_code_for(shape.bytes, shape.size, by_code)] =
                shapes->first_fragments.at[number] + 1;
    }
    return KILN_OK;
}

typedef struct {
    uint32_t newest, far;
} numbering;

static inline uint32_t read_register(kiln_byte_reader *lines, kiln_byte_reader *far,
                                     numbering *of) {
    uint32_t token = kiln_read_byte(lines);
    if (token < KILN_PTX_FIRST_FAR) {
        uint32_t number = of->newest + token - KILN_PTX_NEWEST;
        of->newest = token > KILN_PTX_NEWEST ? number : of->newest;
        return number;
    }
    if (token < KILN_PTX_SET_FAR)
        return of->far += token - KILN_PTX_LAST_FAR;
    if (token == KILN_PTX_SET_FAR)
        return of->far = kiln_read_leb128(far);
    return of->newest = kiln_read_leb128(far);
}

static bool print_lines(const kiln_ptx_tokens *streams, const kiln_ptx_shapes *shapes,
                        const uint32_t *by_code, uint8_t *out, size_t size) {
    kiln_byte_reader names = reader_of(streams[KILN_PTX_NAMES]),
                     lines = reader_of(streams[KILN_PTX_LINES]);
    kiln_byte_reader far = reader_of(streams[KILN_PTX_FAR]);
    kiln_byte_reader constants = reader_of(streams[KILN_PTX_CONSTANTS]);
    numbering numberings[KILN_PTX_NUMBER_KINDS] = {{0}};
    kiln_ptx_tokens name = {.bytes = (const uint8_t *)"\n", .size = 1};
    const kiln_ptx_fragment *fragments = shapes->fragments.at;
    const uint8_t *text = shapes->text.at;
    /* The last line has a newline even if the text has none. */
    const uint8_t *end = out + size, *limit = end + 1;

    if (!fragments)
        return size == 0;
    while (out < end) {
        uint32_t code = kiln_read_byte(&lines);
        code |= kiln_read_byte(&lines) << 8;
        uint32_t first = by_code[code];
        if (first == 0) {
            uint32_t number = kiln_read_leb128(&far);
            if (number >= shapes->first_fragments.count)
                return false;
            first = shapes->first_fragments.at[number] + 1;
        }
        for (const kiln_ptx_fragment *fragment = &fragments[first - 1];; fragment++) {
            kiln_ptx_operand operand = fragment->operand;
            if ((ptrdiff_t)fragment->size > limit - out)
                return false;
            out = kiln_ptx_print_fragment(out, text + fragment->text, fragment->size);
            if (operand == KILN_PTX_LINE_END)
                break;
            if (operand == KILN_PTX_CONSTANT) {
                out = kiln_ptx_print_number(out, kiln_read_leb128(&constants));
            } else if (operand != KILN_PTX_NAME && operand != KILN_PTX_NEW_NAME) {
                out = kiln_ptx_print_number(out, read_register(&lines, &far, &numberings[operand]));
            } else {
                if (operand == KILN_PTX_NEW_NAME)
                    name = read_line(&names);
                if (name.size - 1 > (size_t)(limit - out))
                    return false;
                memcpy(out, name.bytes, name.size - 1);
                out += name.size - 1;
            }
        }
    }
    return !(names.overrun || lines.overrun || far.overrun || constants.overrun);
}

kiln_status kiln_ptx_from_tokens(const kiln_ptx_tokens streams[KILN_PTX_STREAMS], uint8_t *text,
                                 size_t size) {
    uint32_t *by_code = calloc(KILN_PTX_CODES, sizeof *by_code);
    if (!by_code)
        return KILN_ERROR_MEMORY;
    kiln_ptx_shapes shapes = {0};
    kiln_status status = read_shapes(reader_of(streams[KILN_PTX_SHAPES]), &shapes, by_code);
    if (status == KILN_OK && !print_lines(streams, &shapes, by_code, text, size))
        status = KILN_ERROR_DAMAGED;
    kiln_ptx_free_shapes(&shapes);
    free(by_code);
    return status;
}
