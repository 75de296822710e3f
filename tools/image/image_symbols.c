/* What the readers of every kind of image add to it. */
#include "image.h"

static bool is_in_cccl(const char *symbol) {
    const char *base = name_of_symbol(symbol).base;
    return str_starts(symbol, "_Z") &&
           span_in((span){base, strcspn(base, ":")}, " cuda thrust cub ");
}

void image_add_global(image *to, const char *symbol) {
    static const char *const internal[] = {"$",     "__kiln_",   "__hip_cuid", "__cudart_",
                                           "__nv_", "__unnamed", "__oclc",     "__const.",
                                           "_ZZ",   "_ZT"};
    for (size_t i = 0; i < COUNT_OF(internal); i++)
        if (str_starts(symbol, internal[i]))
            return;
    /* libcu++ and HIP's headers leave empty placeholder objects in every module. */
    if (*symbol && !strchr(symbol, '.') && !strstr(symbol, "__HIP_Coordinates") &&
        !is_in_cccl(symbol))
        PUSH(to->globals, (image_symbol){.symbol = symbol});
}

void image_add_param(image_symbol *kernel, uint32_t size, uint32_t align) {
    const kiln_param_record *last =
        kernel->params.count ? &kernel->params.at[kernel->params.count - 1] : NULL;
    uint64_t offset = round_up(last ? (uint64_t)last->offset + last->size : 0, align ? align : 1);
    PUSH(kernel->params, (kiln_param_record){(uint32_t)offset, size});
}
