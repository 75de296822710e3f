#include "msgpack.h"

static msgpack_value read_head(cursor *in) {
    uint64_t tag = cursor_little(in, 1);
    msgpack_value value = {MSGPACK_OTHER, 0, {"", 0}, {{0}, 0, false}};
    if (tag < 0x80 || (tag >= 0xcc && tag <= 0xd3)) {
        value.kind = MSGPACK_NUMBER;
        value.number = tag < 0x80 ? tag : cursor_big(in, (size_t)1 << (tag & 3));
    } else if (tag < 0xa0 || (tag >= 0xdc && tag <= 0xdf)) {
        value.kind = tag < 0x90 || tag >= 0xde ? MSGPACK_MAP : MSGPACK_ARRAY;
        value.number = tag < 0xa0 ? tag & 15 : cursor_big(in, tag & 1 ? 4 : 2);
    } else if (tag < 0xc0 || (tag >= 0xd9 && tag <= 0xdb)) {
        value.kind = MSGPACK_STRING;
        value.text =
            cursor_bytes(in, tag < 0xc0 ? tag & 31 : cursor_big(in, (size_t)1 << (tag - 0xd9)));
    } else if (tag >= 0xc4 && tag <= 0xc6) { /* binary */
        cursor_bytes(in, cursor_big(in, (size_t)1 << (tag - 0xc4)));
    } else if (tag == 0xca || tag == 0xcb) { /* floats */
        cursor_bytes(in, tag == 0xca ? 4 : 8);
    } else if (tag > 0xc3 && tag < 0xe0) { /* extensions, which the metadata never has */
        in->overrun = true;
    }
    value.contents = *in;
    return value;
}

static uint64_t children(msgpack_value value) {
    return value.kind == MSGPACK_MAP     ? 2 * value.number
           : value.kind == MSGPACK_ARRAY ? value.number
                                         : 0;
}

msgpack_value msgpack_next(cursor *in) {
    msgpack_value value = read_head(in);
    for (uint64_t pending = children(value); pending && !in->overrun; pending--)
        pending += children(read_head(in));
    return in->overrun ? (msgpack_value){.text = {"", 0}} : value;
}

msgpack_value msgpack_get(msgpack_value map, const char *key) {
    for (uint64_t i = 0; map.kind == MSGPACK_MAP && i < map.number; i++) {
        bool wanted = span_is(msgpack_next(&map.contents).text, key);
        msgpack_value value = msgpack_next(&map.contents);
        if (wanted)
            return value;
    }
    return (msgpack_value){.text = {"", 0}};
}
