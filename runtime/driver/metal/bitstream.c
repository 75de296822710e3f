#include "bitstream.h"

#include <stdlib.h>
#include <string.h>

enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD, FIRST_ABBREVIATION };
enum { LITERAL, FIXED, VARYING, ARRAY, CHARACTER, BLOB };
enum { INFO_BLOCK = 0, INFO_SET_BLOCK = 1, OUTERMOST_WIDTH = 2, MOST_OPERATIONS = 64 };
#define WRAPPER_MAGIC 0x0b17c0deU
#define BITCODE_MAGIC 0xdec04342U

void kiln_bits_push(kiln_bitstream *in, kiln_numbers *list, uint64_t value) {
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 16;
        uint64_t *grown = realloc(list->at, capacity * sizeof *grown);
        if (!grown) {
            in->failed = true;
            return;
        }
        *list = (kiln_numbers){grown, list->count, capacity};
    }
    list->at[list->count++] = value;
}

static bool require(kiln_bitstream *in, bool condition) {
    in->failed = in->failed || !condition;
    return !in->failed;
}

static uint64_t fixed(kiln_bitstream *in, unsigned width) {
    uint64_t value = 0;
    if (!require(in, width <= in->end - in->bit))
        return 0;
    for (unsigned i = 0; i < width; i++, in->bit++)
        value |= (uint64_t)(in->bytes[in->bit / 8] >> in->bit % 8 & 1) << i;
    return value;
}

uint64_t kiln_bits_varying(kiln_bitstream *in, unsigned width) {
    uint64_t value = 0, more = UINT64_C(1) << (width - 1);
    for (unsigned shift = 0; require(in, shift < 64); shift += width - 1) {
        uint64_t chunk = fixed(in, width);
        value |= (chunk & (more - 1)) << shift;
        if (!(chunk & more))
            break;
    }
    return value;
}

static void align(kiln_bitstream *in) {
    fixed(in, (unsigned)((0 - in->bit) % 32));
}

kiln_bitblock kiln_bits_open(kiln_bitstream *in, const void *bytes, size_t size) {
    struct {
        uint32_t magic, version, offset, size;
    } wrapper = {0};
    memcpy(&wrapper, bytes, size < sizeof wrapper ? 0 : sizeof wrapper);
    *in = (kiln_bitstream){.bytes = bytes, .end = (uint64_t)size * 8};
    if (wrapper.magic == WRAPPER_MAGIC &&
        require(in, (uint64_t)wrapper.offset + wrapper.size <= size)) {
        in->bytes += wrapper.offset;
        in->end = (uint64_t)wrapper.size * 8;
    }
    require(in, fixed(in, 32) == BITCODE_MAGIC);
    return (kiln_bitblock){.kind = UINT64_MAX, .end = in->end, .width = OUTERMOST_WIDTH};
}

void kiln_bits_close(kiln_bitstream *in) {
    free(in->shared.at);
    free(in->operands.at);
}

void kiln_bits_leave(kiln_bitstream *in, kiln_bitblock *block) {
    require(in, in->bit <= block->end);
    in->bit = in->failed ? in->bit : block->end;
    free(block->abbreviations.at);
    free(block->starts.at);
    *block = (kiln_bitblock){0};
}

/* An abbreviation is stored as its length, then a pair of encoding and value for each operation. */
static void define(kiln_bitstream *in, kiln_numbers *out) {
    uint64_t count = kiln_bits_varying(in, 5), before = LITERAL;
    kiln_bits_push(in, out, count);
    for (uint64_t i = 0; require(in, count - 1 < MOST_OPERATIONS) && i < count; i++) {
        bool literal = fixed(in, 1);
        uint64_t encoding = literal ? LITERAL : fixed(in, 3);
        uint64_t value = literal                                    ? kiln_bits_varying(in, 8)
                         : encoding == FIXED || encoding == VARYING ? kiln_bits_varying(in, 5)
                                                                    : 0;
        if (!literal && (encoding == FIXED || encoding == VARYING) && value == 0)
            encoding = LITERAL; /* no bits at all: always 0 */
        else
            require(in, literal || (encoding != LITERAL && encoding <= BLOB && value <= 32));
        require(in, encoding != VARYING || value > 1);
        require(in, encoding != ARRAY || (i && i + 2 == count));
        require(in, encoding != BLOB || (i && i + 1 == count));
        /* Each element takes bits, so an array is no longer than the input. */
        require(in, before != ARRAY || (encoding != LITERAL && encoding != BLOB));
        kiln_bits_push(in, out, encoding);
        kiln_bits_push(in, out, value);
        before = encoding;
    }
}

static uint64_t scalar(kiln_bitstream *in, const uint64_t *operation) {
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    return operation[0] == LITERAL   ? operation[1]
           : operation[0] == FIXED   ? fixed(in, (unsigned)operation[1])
           : operation[0] == VARYING ? kiln_bits_varying(in, (unsigned)operation[1])
                                     : (uint64_t)characters[fixed(in, 6)];
}

static void read_blob(kiln_bitstream *in) {
    uint64_t size = kiln_bits_varying(in, 6);
    align(in);
    if (!require(in, size <= (in->end - in->bit) / 8))
        return;
    in->blob = in->bytes + in->bit / 8;
    in->blob_size = size;
    in->bit += size * 8;
    align(in);
}

static void read_record(kiln_bitstream *in, const uint64_t *abbreviation) {
    const uint64_t *operation = abbreviation + 1, *end = operation + 2 * abbreviation[0];
    in->operands.count = in->blob_size = 0;
    in->code = scalar(in, operation);
    while ((operation += 2) < end) {
        if (*operation == BLOB) {
            read_blob(in);
            continue;
        }
        uint64_t count = *operation == ARRAY ? kiln_bits_varying(in, 6) : 1;
        operation += *operation == ARRAY ? 2 : 0;
        for (; count && !in->failed; count--)
            kiln_bits_push(in, &in->operands, scalar(in, operation));
    }
}

/* In `shared`, each abbreviation follows the kind of block that it is for. */
static void inherit(kiln_bitstream *in, kiln_bitblock *block) {
    const kiln_numbers *all = &in->shared;
    for (size_t at = 0, size; !in->failed && at < all->count; at += 1 + size) {
        size = 1 + 2 * all->at[at + 1];
        if (all->at[at] != block->kind)
            continue;
        kiln_bits_push(in, &block->starts, block->abbreviations.count);
        for (size_t i = 0; i < size; i++)
            kiln_bits_push(in, &block->abbreviations, all->at[at + 1 + i]);
    }
}

static const uint64_t plain_record[] = {3, VARYING, 6, ARRAY, 0, VARYING, 6};

static void read_info(kiln_bitstream *in, const kiln_bitblock *block) {
    enum { MOST_SHARED = 1 << 12 };
    uint64_t subject = 0;
    for (uint64_t id; (id = fixed(in, block->width)) != END_BLOCK;) {
        if (id == DEFINE_ABBREVIATION && require(in, in->shared.count < MOST_SHARED)) {
            kiln_bits_push(in, &in->shared, subject);
            define(in, &in->shared);
        } else if (require(in, id == PLAIN_RECORD)) {
            read_record(in, plain_record);
            subject = in->code == INFO_SET_BLOCK && in->operands.count ? *in->operands.at : subject;
        }
    }
}

static void enter(kiln_bitstream *in, kiln_bitblock *inner) {
    *inner = (kiln_bitblock){.kind = kiln_bits_varying(in, 8)};
    uint64_t width = kiln_bits_varying(in, 4);
    align(in);
    uint64_t bits = fixed(in, 32) * 32;
    if (require(in, width >= OUTERMOST_WIDTH && width <= 32 && bits <= in->end - in->bit)) {
        inner->width = (unsigned)width;
        inner->end = in->bit + bits;
    }
    if (inner->kind == INFO_BLOCK)
        read_info(in, inner);
    else
        inherit(in, inner);
}

kiln_bits_entry kiln_bits_next(kiln_bitstream *in, kiln_bitblock *block, kiln_bitblock *inner) {
    while (!in->failed && in->bit < block->end) {
        uint64_t id = fixed(in, block->width);
        if (id == END_BLOCK)
            break;
        if (id == ENTER_BLOCK) {
            enter(in, inner);
            return KILN_BITS_BLOCK;
        }
        if (id == DEFINE_ABBREVIATION) {
            kiln_bits_push(in, &block->starts, block->abbreviations.count);
            define(in, &block->abbreviations);
        } else if (require(in, id < FIRST_ABBREVIATION + block->starts.count)) {
            read_record(in, id == PLAIN_RECORD ? plain_record
                                               : block->abbreviations.at +
                                                     block->starts.at[id - FIRST_ABBREVIATION]);
            return in->failed ? KILN_BITS_END : KILN_BITS_RECORD;
        }
    }
    return KILN_BITS_END;
}
