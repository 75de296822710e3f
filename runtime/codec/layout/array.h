/* Growing arrays for the codecs, which run on many threads and may not exit when memory runs out.
 */
#ifndef KILN_ARRAY_H
#define KILN_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

/* All zeros is empty. Free `at`. */
#define KILN_ARRAY(type)                                   \
    struct {                                               \
        type *at; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count, capacity;                            \
    }

typedef KILN_ARRAY(unsigned char) kiln_byte_array;

/* Makes room for `more` items after the last, and leaves them unset. False if there is no memory.
 */
#define KILN_RESERVE(array, more)                  \
    ((array).capacity - (array).count >= (more) || \
     kiln_array_grow(&(array).at, &(array).capacity, (array).count + (more), sizeof *(array).at))

bool kiln_array_grow(void *address_of_items, size_t *capacity, size_t needed, size_t item_size);

/* False if there is no memory. */
bool kiln_append_bytes(kiln_byte_array *array, const void *bytes, size_t size);

#endif
