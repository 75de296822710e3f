#include "mem.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct link {
    struct link *previous, *next;
} link;

static link pool = {&pool, &pool};

static void *adopt(link *block) {
    if (!block) {
        fputs("kiln: out of memory\n", stderr);
        exit(1);
    }
    *block = (link){&pool, pool.next};
    pool.next->previous = block;
    pool.next = block;
    return block + 1;
}

static link *disown(void *memory) {
    if (!memory)
        return NULL;
    link *block = (link *)memory - 1;
    block->previous->next = block->next;
    block->next->previous = block->previous;
    return block;
}

void *mem_alloc(size_t size) {
    return adopt(size < PTRDIFF_MAX ? calloc(1, sizeof(link) + size) : NULL);
}

void *mem_try_resize(void *block, size_t size) {
    link *old = disown(block);
    link *moved = size < PTRDIFF_MAX ? realloc(old, sizeof(link) + size) : NULL;
    if (!moved)
        free(old);
    return moved ? adopt(moved) : NULL;
}

void *mem_resize(void *block, size_t size) {
    void *moved = mem_try_resize(block, size);
    return moved ? moved : adopt(NULL);
}

void mem_free(void *block) {
    free(disown(block));
}

void mem_release_all(void) {
    for (link *block = pool.next, *next; block != &pool; block = next) {
        next = block->next;
        free(block);
    }
    pool = (link){&pool, &pool};
}

/* The capacity is not stored: it is the next power of two. */
void *vec_grow(void *items, size_t count, size_t item_size) {
    return count & (count - 1) ? items : mem_resize(items, (count ? 2 * count : 1) * item_size);
}

void vec_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, item_size, compare);
}
