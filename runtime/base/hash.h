/* XXH3-128, in xxHash's canonical big-endian form, so that `xxh128sum` prints the same digits. */
#ifndef KILN_HASH_H
#define KILN_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint8_t bytes[16];
} kiln_hash;

typedef struct {
    char text[33];
} kiln_hex;

kiln_hash kiln_hash_bytes(const void *data, size_t size);
kiln_hex kiln_hash_hex(kiln_hash hash);

static inline bool kiln_hash_equal(kiln_hash a, kiln_hash b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

#endif
