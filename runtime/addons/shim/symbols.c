/* Finds the first registration of a host address. Several modules register a template kernel that
 * they all use, and the runtimes keep the first. */
#include "shim.h"

static uintptr_t address_of(const kiln_shim_call *call) {
    return call->word_count ? call->words[0] : 0;
}

static kiln_shim_call **bucket_of(const kiln_shim_symbols *symbols, uintptr_t address) {
    return &symbols->buckets[kiln_shim_hash(address) & (symbols->capacity - 1)];
}

static void append(kiln_shim_symbols *symbols, kiln_shim_call *call) {
    kiln_shim_call **link = bucket_of(symbols, address_of(call));
    while (*link)
        link = &(*link)->next_in_bucket;
    call->next_in_bucket = NULL;
    *link = call;
    symbols->count++;
}

static void grow(kiln_shim_symbols *symbols) {
    kiln_shim_symbols larger = {.capacity = symbols->capacity ? 4 * symbols->capacity : 256};
    larger.buckets = calloc(larger.capacity, sizeof(kiln_shim_call *));
    if (!larger.buckets)
        return;
    for (size_t i = 0; i < symbols->capacity; i++) {
        for (kiln_shim_call *call = symbols->buckets[i], *next; call; call = next) {
            next = call->next_in_bucket;
            append(&larger, call);
        }
    }
    free(symbols->buckets);
    *symbols = larger;
}

bool kiln_shim_symbols_add(kiln_shim_symbols *symbols, kiln_shim_call *call) {
    if (symbols->count >= symbols->capacity)
        grow(symbols);
    if (!symbols->capacity)
        return false;
    append(symbols, call);
    return true;
}

void kiln_shim_symbols_remove(kiln_shim_symbols *symbols, const kiln_shim_call *call) {
    kiln_shim_call **link = bucket_of(symbols, address_of(call));
    while (*link != call)
        link = &(*link)->next_in_bucket;
    *link = call->next_in_bucket;
    if (--symbols->count == 0) {
        free(symbols->buckets);
        *symbols = (kiln_shim_symbols){0};
    }
}

kiln_shim_call *kiln_shim_symbols_first(const kiln_shim_symbols *symbols, uintptr_t address) {
    kiln_shim_call *call = symbols->capacity ? *bucket_of(symbols, address) : NULL;
    while (call && address_of(call) != address)
        call = call->next_in_bucket;
    return call;
}
