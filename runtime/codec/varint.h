/* The runtime's bounds-checked reader, and the numbers of variable length that it reads. A read
 * past the end gives zeros and sets `overrun`, which stays set, so a caller may check once at the
 * end. */
#ifndef KILN_VARINT_H
#define KILN_VARINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KILN_VARINT_BYTES 5 /* at most */

typedef struct {
    const uint8_t *at, *end;
    bool overrun;
} kiln_reader;

static inline kiln_reader kiln_reader_of(const void *bytes, size_t size) {
    return (kiln_reader){.at = bytes, .end = (const uint8_t *)bytes + size};
}

/* NULL if there are fewer. */
static inline const uint8_t *kiln_read_bytes(kiln_reader *in, size_t size) {
    if (size > (size_t)(in->end - in->at)) {
        in->overrun = true;
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

/* Seven bits a byte, lowest first. The top bit says that more follow. */
static inline __attribute__((always_inline)) uint32_t kiln_read_varint(kiln_reader *in) {
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint32_t)(byte & 127) << shift;
        if (byte < 128)
            return value;
    }
    in->overrun = true;
    return 0;
}

/* Returns the end of what it wrote. */
static inline uint8_t *kiln_write_varint(uint8_t *out, uint32_t value) {
    for (; value >= 128; value >>= 7)
        *out++ = (uint8_t)(value | 128);
    *out++ = (uint8_t)value;
    return out;
}

/* 0, -1, 1, -2 and so on as 0, 1, 2, 3, so that small differences of either sign are short. */
static inline uint32_t kiln_zigzag(uint32_t difference) {
    return difference << 1 ^ (0 - (difference >> 31));
}

static inline uint32_t kiln_unzigzag(uint32_t value) {
    return value >> 1 ^ (0 - (value & 1));
}

#endif
