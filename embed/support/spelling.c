#include "spelling.h"

#include <string.h>

size_t spelling_distance(const char *a, const char *b) {
    size_t cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1] = {{0}};
    size_t rows = strnlen(a, LONGEST_TYPO), columns = strnlen(b, LONGEST_TYPO);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i && j ? cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]) : i + j;
            if (i && cost[i - 1][j] < best)
                best = cost[i - 1][j] + 1;
            if (j && cost[i][j - 1] < best)
                best = cost[i][j - 1] + 1;
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                cost[i - 2][j - 2] < best)
                best = cost[i - 2][j - 2] + 1;
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}
