#include "mem.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The blocks of one scope are a ring through its head. */
typedef struct link {
    struct link *previous, *next;
} link;

struct mem_scope {
    link head;
    mem_scope *outer;
};

typedef struct cleanup {
    struct cleanup *next;
    void (*release)(void *);
    void *object;
} cleanup;

static link pool = {&pool, &pool};
static cleanup *cleanups;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for every ring, and `cleanups` */
static _Thread_local mem_scope *current_scope;

static void *or_exit(void *block) {
    if (!block) {
        fputs("kiln: out of memory\n", stderr);
        exit(1);
    }
    return block;
}

/* The caller holds the lock. */
static void insert_after(link *before, link *block) {
    *block = (link){.previous = before, .next = before->next};
    before->next->previous = block;
    before->next = block;
}

static void take_out(const link *block) {
    block->previous->next = block->next;
    block->next->previous = block->previous;
}

static void *adopt(link *block) {
    if (!block)
        return NULL;
    pthread_mutex_lock(&lock);
    insert_after(current_scope ? &current_scope->head : &pool, block);
    pthread_mutex_unlock(&lock);
    return block + 1;
}

void *mem_alloc(size_t size) {
    return or_exit(adopt(size < PTRDIFF_MAX ? calloc(1, sizeof(link) + size) : NULL));
}

/* A block that moves keeps its place in its ring, and so its scope. */
void *mem_try_resize(void *block, size_t size) {
    if (!block)
        return adopt(size < PTRDIFF_MAX ? malloc(sizeof(link) + size) : NULL);
    link *old = (link *)block - 1;
    pthread_mutex_lock(&lock);
    link *before = old->previous;
    take_out(old);
    link *moved = size < PTRDIFF_MAX ? realloc(old, sizeof(link) + size) : NULL;
    if (moved)
        insert_after(before, moved);
    else
        free(old);
    pthread_mutex_unlock(&lock);
    return moved ? moved + 1 : NULL;
}

void *mem_resize(void *block, size_t size) {
    return or_exit(mem_try_resize(block, size));
}

void mem_free(void *block) {
    if (!block)
        return;
    pthread_mutex_lock(&lock);
    take_out((link *)block - 1);
    pthread_mutex_unlock(&lock);
    free((link *)block - 1);
}

static void free_ring(link *head) {
    for (link *block = head->next, *next; block != head; block = next) {
        next = block->next;
        free(block);
    }
    *head = (link){.previous = head, .next = head};
}

mem_scope *mem_scope_begin(void) {
    mem_scope *scope = or_exit(malloc(sizeof *scope));
    *scope = (mem_scope){.head = {.previous = &scope->head, .next = &scope->head},
                         .outer = current_scope};
    current_scope = scope;
    return scope;
}

void mem_scope_leave(mem_scope *scope) {
    current_scope = scope->outer;
}

void mem_scope_end(mem_scope *scope) {
    mem_scope_leave(scope);
    free_ring(&scope->head);
    free(scope);
}

void mem_on_release(void (*release)(void *), void *object) {
    cleanup *added = or_exit(malloc(sizeof *added));
    pthread_mutex_lock(&lock);
    *added = (cleanup){.next = cleanups, .release = release, .object = object};
    cleanups = added;
    pthread_mutex_unlock(&lock);
}

void mem_release_all(void) {
    while (cleanups) {
        cleanup *done = cleanups;
        cleanups = done->next;
        done->release(done->object);
        free(done);
    }
    free_ring(&pool);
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
