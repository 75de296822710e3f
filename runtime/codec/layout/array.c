#include "array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool kiln_array_grow(void *address_of_items, size_t *capacity, size_t needed, size_t item_size) {
    size_t larger = needed > *capacity * 2 ? needed + 64 : *capacity * 2;
    if (larger > SIZE_MAX / 2 / item_size)
        return false;
    void *items;
    memcpy(&items, address_of_items, sizeof items);
    items = realloc(items, larger * item_size);
    if (!items)
        return false;
    memcpy(address_of_items, &items, sizeof items);
    *capacity = larger;
    return true;
}

bool kiln_append_bytes(kiln_byte_array *array, const void *bytes, size_t size) {
    if (size == 0)
        return true;
    if (!KILN_RESERVE(*array, size))
        return false;
    memcpy(array->at + array->count, bytes, size);
    array->count += size;
    return true;
}
