#include "cursor.h"

cursor cursor_at(span bytes, uint64_t offset) {
    bool outside = offset > bytes.size;
    return (cursor){
        {bytes.data ? bytes.data : "", bytes.size}, outside ? bytes.size : offset, outside};
}

span cursor_bytes(cursor *in, uint64_t size) {
    if (in->overrun || size > in->bytes.size - in->at) {
        in->overrun = true;
        return (span){"", 0};
    }
    in->at += size;
    return (span){in->bytes.data + in->at - size, size};
}

void cursor_copy(cursor *in, void *out, size_t size) {
    span bytes = cursor_bytes(in, size);
    memset(out, 0, size);
    memcpy(out, bytes.data, bytes.size);
}

uint64_t cursor_little(cursor *in, size_t size) {
    span bytes = cursor_bytes(in, size);
    uint64_t value = 0;
    while (bytes.size)
        value = value << 8 | (uint8_t)bytes.data[--bytes.size];
    return value;
}

uint64_t cursor_big(cursor *in, size_t size) {
    span bytes = cursor_bytes(in, size);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value = value << 8 | (uint8_t)bytes.data[i];
    return value;
}

uint64_t cursor_leb128(cursor *in, bool is_signed) {
    uint64_t value = 0, byte, shift = 0;
    do {
        byte = cursor_little(in, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && shift < 64 && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

const char *cursor_string(cursor *in) {
    const char *start = in->bytes.data + in->at;
    const char *end = memchr(start, 0, in->bytes.size - in->at);
    return cursor_bytes(in, end ? (uint64_t)(end - start) + 1 : UINT64_MAX).data;
}
