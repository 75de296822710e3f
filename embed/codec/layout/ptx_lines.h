/* Reads PTX line by line, as shapes and numbers (see ptx_shapes.h). This is no parser: any text
 * that has no marker byte comes back exactly, and PTX merely comes out smaller. */
#ifndef EMBED_PTX_LINES_H
#define EMBED_PTX_LINES_H

#include "layout/ptx_shapes.h"

/* Numbers past this many on a line stay in its shape, as do those of a table's initialiser. */
enum { PTX_MOST_NUMBERS = 256 };

typedef struct {
    uint32_t shape; /* shapes are numbered in the order of their first use */
    bool shape_is_new;
    const uint8_t *shape_text; /* valid until the next line is read */
    size_t shape_size;
    uint32_t number_count;
    uint32_t numbers[PTX_MOST_NUMBERS];
    uint8_t kinds[PTX_MOST_NUMBERS]; /* a kiln_ptx_operand for each number */
    bool starts_function;            /* the reader's `name` is new */
} ptx_line;

typedef struct {
    size_t text, size;
    uint64_t hash;
} ptx_known_shape;

/* All zeros is a reader that knows no shape. It may read several texts in turn. */
typedef struct {
    const uint8_t *name;
    size_t name_size;
    kiln_byte_array shape_text;
    KILN_ARRAY(ptx_known_shape) shapes;
    uint32_t *slots; /* open addressing: a shape's number plus one */
    size_t slot_count;
} ptx_reader;

/* Whether the text has no marker byte, and is under 2 GiB. */
bool ptx_is_readable(const uint8_t *text, size_t size);

/* Reads the line at `*at`, and moves `*at` past it. The shape ends with a newline even if the text
 * does not. False if there is no memory. */
bool ptx_read_line(ptx_reader *reader, const uint8_t **at, const uint8_t *end, ptx_line *line);
void ptx_reader_free(ptx_reader *reader);

#endif
