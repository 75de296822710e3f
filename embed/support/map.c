#include "map.h"

#include "hash.h"
#include "text.h"

struct map_entry {
    const char *key;
    size_t hash;
    union {
        void *pointer;
        size_t count;
    } value;
};

static size_t hash_of(const char *key) {
    kiln_hash hash = kiln_hash_bytes(key, strlen(key));
    size_t word;
    memcpy(&word, hash.bytes, sizeof word);
    return word;
}

static struct map_entry *probe(const map *table, const char *key, size_t hash) {
    for (size_t i = hash;; i++) {
        struct map_entry *entry = &table->entries[i & (table->capacity - 1)];
        if (!entry->key || (entry->hash == hash && str_equal(entry->key, key)))
            return entry;
    }
}

static struct map_entry *claim(map *table, const char *key) {
    if (2 * table->count >= table->capacity) {
        map old = *table;
        table->capacity = old.capacity ? 2 * old.capacity : 16;
        table->entries = mem_alloc(table->capacity * sizeof *table->entries);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *probe(table, old.entries[i].key, old.entries[i].hash) = old.entries[i];
        mem_free(old.entries);
    }
    size_t hash = hash_of(key);
    struct map_entry *entry = probe(table, key, hash);
    if (!entry->key) {
        *entry = (struct map_entry){key, hash, {NULL}};
        table->count++;
    }
    return entry;
}

void *map_get(const map *table, const char *key) {
    return table->count ? probe(table, key, hash_of(key))->value.pointer : NULL;
}

void map_put(map *table, const char *key, const void *value) {
    claim(table, key)->value.pointer = (void *)value;
}

size_t map_tally(map *table, const char *key) {
    return ++claim(table, key)->value.count;
}

size_t map_count(const map *table, const char *key) {
    return table->count ? probe(table, key, hash_of(key))->value.count : 0;
}
