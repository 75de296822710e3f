/* The squarified layout: a strip along the shorter side takes tiles for as long as each new one
 * brings the strip's most oblong tile closer to a square. */
#include "treemap.h"

#include "mem.h"

static int heaviest_first(const void *left, const void *right) {
    const tile *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return a->place.x < b->place.x ? -1 : 1; /* the order given */
}

/* The worst aspect ratio in a strip of this length and area, given its extreme tiles' areas. */
static double oblongness(double length, double area, double largest, double smallest) {
    double square = area * area / (length * length);
    return largest / square > square / smallest ? largest / square : square / smallest;
}

static void place_strip(tile *tiles, size_t count, double weight, double area, rectangle *space) {
    bool upright = space->width >= space->height;
    double length = upright ? space->height : space->width, depth = area / length, along = 0;
    for (size_t i = 0; i < count; i++) {
        double step = length * (double)tiles[i].weight / weight;
        tiles[i].place = upright ? (rectangle){space->x, space->y + along, depth, step}
                                 : (rectangle){space->x + along, space->y, step, depth};
        along += step;
    }
    *(upright ? &space->x : &space->y) += depth;
    *(upright ? &space->width : &space->height) -= depth;
}

void treemap_lay_out(tile *tiles, size_t count, rectangle space) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += (double)tiles[i].weight;
        tiles[i].place.x = (double)i;
    }
    vec_sort(tiles, count, sizeof *tiles, heaviest_first);
    double scale = count ? space.width * space.height / total : 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double length = space.width < space.height ? space.width : space.height;
        double weight = 0, best = 0;
        for (; end < count; end++) {
            double next = (double)tiles[end].weight;
            double worst = oblongness(length, (weight + next) * scale,
                                      (double)tiles[first].weight * scale, next * scale);
            if (end > first && worst > best)
                break;
            best = worst;
            weight += next;
        }
        place_strip(tiles + first, end - first, weight, weight * scale, &space);
    }
}
