/* Memory for the command. Every block is owned by one pool that is released at the end, so error
 * paths need no clean-up. Running out of memory ends the command. Any thread may use it. */
#ifndef SUPPORT_MEM_H
#define SUPPORT_MEM_H

#include <stdbool.h>
#include <stddef.h>

void *mem_alloc(size_t size); /* zeroed */
void *mem_resize(void *block, size_t size);
void *mem_try_resize(void *block, size_t size); /* NULL on failure, which frees the block */
void mem_free(void *block);                     /* optional: for big blocks in long loops */
void mem_release_all(void);

/* mem_release_all will call release(object) first. */
void mem_on_release(void (*release)(void *), void *object);

/* Ending a scope frees what this thread allocated in it. After mem_scope_leave, new blocks belong
 * to the outer scope again, so results can be copied out before the end. */
typedef struct mem_scope mem_scope;
mem_scope *mem_scope_begin(void);
void mem_scope_leave(mem_scope *scope);
void mem_scope_end(mem_scope *scope);

#define NEW(type) ((type *)mem_alloc(sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A growable array; all zeros is empty. */
#define VEC(type)                                          \
    struct {                                               \
        type *at; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count;                                      \
    }
void *vec_grow(void *items, size_t count, size_t item_size);
void vec_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *));

// NOLINTBEGIN(bugprone-sizeof-expression): the items are often pointers
#define PUSH(vec, ...)                                             \
    ((vec).at = vec_grow((vec).at, (vec).count, sizeof *(vec).at), \
     (vec).at[(vec).count] = __VA_ARGS__, (vec).count++)
#define SORT(vec, compare) vec_sort((vec).at, (vec).count, sizeof *(vec).at, compare)
// NOLINTEND(bugprone-sizeof-expression)
#define EACH(index, vec) for (size_t index = 0; (index) < (vec).count; (index)++)

#endif
