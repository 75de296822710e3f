/* Included by both the kernels and the program, which then passes its own types. */
#ifndef SHARED_TYPES_H
#define SHARED_TYPES_H

struct Range {
    short first;
    double step;
};

typedef struct {
    struct Range range;
    int weights[2][3];
    const int *extra;
} Recipe;

enum Rounding { ROUND_DOWN = -1, ROUND_UP = 1 };

#endif
