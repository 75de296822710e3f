/* The one reader of binary input. A read past the end gives zeros and sets `overrun`, which stays
 * set, so a parser may read a whole record and check once. */
#ifndef SUPPORT_CURSOR_H
#define SUPPORT_CURSOR_H

#include "text.h"

typedef struct {
    span bytes;
    size_t at;
    bool overrun;
} cursor;

cursor cursor_at(span bytes, uint64_t offset);
span cursor_bytes(cursor *in, uint64_t size);
void cursor_copy(cursor *in, void *out, size_t size);
uint64_t cursor_little(cursor *in, size_t size);
uint64_t cursor_big(cursor *in, size_t size);
uint64_t cursor_leb128(cursor *in, bool is_signed);
const char *cursor_string(cursor *in);

static inline bool cursor_more(const cursor *in) {
    return !in->overrun && in->at < in->bytes.size;
}

#endif
