#include "ptx_shapes.h"

#include <stdlib.h>

bool kiln_ptx_add_shape(kiln_ptx_shapes *shapes, const uint8_t *shape, size_t size) {
    size_t base = shapes->text.count;
    if (size > UINT32_MAX - base)
        return false;
    if (!KILN_RESERVE(shapes->text, size + KILN_PTX_SLACK))
        return false;
    if (!KILN_RESERVE(shapes->first_fragments, 1))
        return false;
    memcpy(shapes->text.at + base, shape, size);
    memset(shapes->text.at + base + size, 0, KILN_PTX_SLACK);
    shapes->text.count += size;

    size_t first_fragment = shapes->fragments.count;
    for (size_t start = 0, end = 0; start <= size; start = ++end) {
        while (end < size && !kiln_ptx_is_marker(shape[end]))
            end++;
        if (!KILN_RESERVE(shapes->fragments, 1))
            return false;
        shapes->fragments.at[shapes->fragments.count++] = (kiln_ptx_fragment){
            .text = (uint32_t)(base + start),
            .size = (uint32_t)(end - start),
            .operand = end < size ? (kiln_ptx_operand)(shape[end] - KILN_PTX_FIRST_MARKER)
                                  : KILN_PTX_LINE_END,
        };
    }
    shapes->first_fragments.at[shapes->first_fragments.count++] = (uint32_t)first_fragment;
    return true;
}

void kiln_ptx_free_shapes(kiln_ptx_shapes *shapes) {
    free(shapes->text.at);
    free(shapes->fragments.at);
    free(shapes->first_fragments.at);
    *shapes = (kiln_ptx_shapes){0};
}
