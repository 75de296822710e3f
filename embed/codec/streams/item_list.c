#include "item_list.h"

#include "streams/sass_streams.h"
#include "transforms.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 1 << 10, MOST_ITEMS = 1 << 24 };

/* The item's slot, or the empty one where it would go. */
static uint32_t *find_slot(const item_list *list, item_bytes bytes) {
    uint64_t mixed = bytes.low * UINT64_C(0x9e3779b97f4a7c15);
    size_t slot = (size_t)((mixed ^ mixed >> 29 ^ bytes.high ^ bytes.high >> 32) *
                               UINT64_C(0xc2b2ae3d27d4eb4f) >>
                           36);
    for (;; slot++) {
        uint32_t *found = &list->slots[slot & (list->slot_count - 1)];
        if (!*found)
            return found;
        const item_bytes *other = &list->items.at[*found - 1].bytes;
        if (other->low == bytes.low && other->high == bytes.high)
            return found;
    }
}

static bool grow(item_list *list) {
    free(list->slots);
    list->slot_count = list->slot_count ? 2 * list->slot_count : FIRST_SLOTS;
    list->slots = calloc(list->slot_count, sizeof *list->slots);
    if (!list->slots)
        return false;
    for (size_t i = 0; i < list->items.count; i++)
        *find_slot(list, list->items.at[i].bytes) = (uint32_t)i + 1;
    return true;
}

bool item_list_add(item_list *list, item_bytes bytes) {
    if (4 * list->items.count >= list->slot_count && !grow(list))
        return false;
    uint32_t *slot = find_slot(list, bytes);
    if (!*slot) {
        if (list->items.count == MOST_ITEMS || !KILN_RESERVE(list->items, 1))
            return false;
        list->items.at[list->items.count++] = (listed_item){.bytes = bytes};
        *slot = (uint32_t)list->items.count;
    }
    list->items.at[*slot - 1].uses++;
    return true;
}

static int most_used_first(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

/* Ties go to the earlier item, so no two items have one rank. */
static uint64_t rank_of(const item_list *list, size_t index) {
    return (uint64_t)list->items.at[index].uses << 32 | (UINT32_MAX - index);
}

static bool least_common_rank(const item_list *list, uint64_t *out) {
    *out = 0;
    if (list->items.count <= KILN_SASS_SHORT_NUMBERS)
        return true;
    uint64_t *ranks = malloc(list->items.count * sizeof *ranks);
    if (!ranks)
        return false;
    for (size_t i = 0; i < list->items.count; i++)
        ranks[i] = rank_of(list, i);
    qsort(ranks, list->items.count, sizeof *ranks, most_used_first);
    *out = ranks[KILN_SASS_SHORT_NUMBERS - 1];
    free(ranks);
    return true;
}

/* The common items and the rare ones each keep the order of their first use, in which neighbours
 * resemble each other. */
bool item_list_finish(item_list *list, size_t item_size, kiln_byte_array *out) {
    uint64_t least;
    size_t count = list->items.count;
    if (!least_common_rank(list, &least) || !streams_add_varint(out, (uint32_t)count) ||
        !KILN_RESERVE(*out, count * item_size))
        return false;
    uint32_t next_common = 0, next_rare = KILN_SASS_SHORT_NUMBERS;
    for (size_t i = 0; i < count; i++) {
        listed_item *item = &list->items.at[i];
        item->number = rank_of(list, i) >= least ? next_common++ : next_rare++;
        memcpy(out->at + out->count + item->number * item_size, &item->bytes, item_size);
    }
    out->count += count * item_size;
    return true;
}

uint32_t item_list_number(const item_list *list, item_bytes bytes) {
    return list->items.at[*find_slot(list, bytes) - 1].number;
}

void item_list_free(item_list *list) {
    free(list->items.at);
    free(list->slots);
}
