/* What the unit tests share. */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "file.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Seeded, so a failure repeats. */
static inline uint32_t random_below(uint32_t limit) {
    static uint64_t seed = 20240229;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % limit;
}

static inline span test_data(const char *name) {
    span bytes = {"", 0};
    assert_true(file_read(str_format("tests/data/%s", name), &bytes));
    return bytes;
}

/* A copy with a few random bytes changed, and sometimes cut short. */
static inline span mutated(span original) {
    char *copy = span_str(original);
    size_t size = random_below(4) ? original.size : random_below((uint32_t)original.size);
    for (uint32_t n = 1 + random_below(4); n; n--)
        copy[random_below((uint32_t)original.size)] =
            (char)(random_below(2) ? (int)random_below(256)
                                   : original.data[random_below((uint32_t)original.size)]);
    return (span){str_slice(copy, copy + size), size};
}

#endif
