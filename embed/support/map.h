/* A hash table from strings to pointers. All zeros is empty. Keys are not copied. */
#ifndef SUPPORT_MAP_H
#define SUPPORT_MAP_H

#include <stddef.h>

typedef struct {
    struct map_entry *entries;
    size_t count, capacity;
} map;

void *map_get(const map *table, const char *key);
void map_put(map *table, const char *key, const void *value);

/* A map used as a tally. map_tally adds one and returns the new count. */
size_t map_tally(map *table, const char *key);
size_t map_count(const map *table, const char *key);

#endif
