/* The model reads its tables at random, and with pages of 4 KiB most of its time goes to
 * translating addresses. Linux gives pages of 2 MiB to memory that asks for them. */
#include "large_table.h"

#include <stdlib.h>

#ifdef __linux__

#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, WORTH_A_HUGE_PAGE = HUGE_PAGE / 2 };

void *kiln_allocate_table(size_t size) {
    if (size < WORTH_A_HUGE_PAGE)
        return calloc(1, size);
    size_t rounded = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *table = aligned_alloc(HUGE_PAGE, rounded);
    if (!table)
        return NULL;
    madvise(table, rounded, MADV_HUGEPAGE);
    return memset(table, 0, size);
}

#else

void *kiln_allocate_table(size_t size) {
    return calloc(1, size);
}

#endif
