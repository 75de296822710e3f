/* Little-endian numbers at any alignment. Every platform that kiln builds for is little-endian. */
#ifndef KILN_LITTLE_ENDIAN_H
#define KILN_LITTLE_ENDIAN_H

#include <stdint.h>
#include <string.h>

static inline uint16_t kiln_load16(const uint8_t *at) {
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t kiln_load32(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t kiln_load64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void kiln_store16(uint8_t *at, uint16_t value) {
    memcpy(at, &value, sizeof value);
}

static inline void kiln_store32(uint8_t *at, uint32_t value) {
    memcpy(at, &value, sizeof value);
}

static inline void kiln_store64(uint8_t *at, uint64_t value) {
    memcpy(at, &value, sizeof value);
}

#endif
