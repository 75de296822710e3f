/* Reads untrusted bytes. A read past the end gives zeros and sets `overrun`, which stays set, so a
 * decoder may check once when it is done. */
#ifndef KILN_BYTE_READER_H
#define KILN_BYTE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *at, *end;
    bool overrun;
} kiln_byte_reader;

static inline kiln_byte_reader kiln_reader_of(const uint8_t *bytes, size_t size) {
    const uint8_t *start = size ? bytes : (const uint8_t *)"";
    return (kiln_byte_reader){.at = start, .end = start + size};
}

static inline size_t kiln_bytes_left(const kiln_byte_reader *in) {
    return (size_t)(in->end - in->at);
}

static inline uint32_t kiln_read_byte(kiln_byte_reader *in) {
    if (in->at < in->end)
        return *in->at++;
    in->overrun = true;
    return 0;
}

static inline uint32_t kiln_read_leb128(kiln_byte_reader *in) {
    uint32_t value = 0, byte = 0x80;
    for (unsigned shift = 0; shift < 32 && byte & 0x80; shift += 7) {
        byte = kiln_read_byte(in);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

/* NULL if there are fewer. */
static inline const uint8_t *kiln_read_bytes(kiln_byte_reader *in, size_t size) {
    if (size > kiln_bytes_left(in)) {
        in->overrun = true;
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

#endif
