/* Numbers the different items that a block has, such as its shapes, so that the commonest get the
 * numbers that take one byte. */
#ifndef EMBED_ITEM_LIST_H
#define EMBED_ITEM_LIST_H

#include "layout/array.h"

#include <stdint.h>

/* Up to 16 bytes, padded with zeros. */
typedef struct {
    uint64_t low, high;
} item_bytes;

typedef struct {
    item_bytes bytes;
    uint32_t uses, number;
} listed_item;

/* All zeros is empty. */
typedef struct {
    KILN_ARRAY(listed_item) items; /* in the order of their first use */
    uint32_t *slots;               /* open addressing: an item's index plus one */
    size_t slot_count;
} item_list;

/* Counts one use. False if memory is short, or there are more items than three bytes can number. */
bool item_list_add(item_list *list, item_bytes bytes);

/* After the last use: gives each item its number, and appends the count and the items, each of
 * `item_size` bytes, in the order of their numbers. */
bool item_list_finish(item_list *list, size_t item_size, kiln_byte_array *out);

/* Then, for an item that was added. */
uint32_t item_list_number(const item_list *list, item_bytes bytes);

void item_list_free(item_list *list);

#endif
