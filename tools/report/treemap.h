/* Cuts a rectangle into tiles whose areas are in proportion to their weights. */
#ifndef REPORT_TREEMAP_H
#define REPORT_TREEMAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double x, y, width, height;
} rectangle;

typedef struct {
    uint64_t weight; /* above 0 */
    const void *item;
    rectangle place;
} tile;

/* Sorts the tiles, heaviest first, and sets each one's place. */
void treemap_lay_out(tile *tiles, size_t count, rectangle space);

#endif
