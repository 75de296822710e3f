/* Just enough MessagePack to walk a code object's metadata. Errors end up in cursor.overrun. */
#ifndef IMAGE_MSGPACK_H
#define IMAGE_MSGPACK_H

#include "cursor.h"

typedef struct {
    enum { MSGPACK_OTHER, MSGPACK_NUMBER, MSGPACK_STRING, MSGPACK_ARRAY, MSGPACK_MAP } kind;
    uint64_t number; /* or the count of an array's items or a map's pairs */
    span text;
    cursor contents; /* at an array's first item or a map's first key */
} msgpack_value;

/* Reads one value and moves past all that it contains. */
msgpack_value msgpack_next(cursor *in);

/* MSGPACK_OTHER if the map has no such key. */
msgpack_value msgpack_get(msgpack_value map, const char *key);

#endif
