/* What each kernel of an image asks of the hardware. */
#ifndef IMAGE_USAGE_H
#define IMAGE_USAGE_H

#include "image.h"
#include "map.h"

typedef enum {
    USAGE_REGISTERS,        /* of a thread; on AMD, vector and accumulation registers */
    USAGE_SCALAR_REGISTERS, /* AMD only */
    USAGE_SPILL_BYTES,      /* that its spill instructions store, callees included */
    USAGE_STACK_BYTES,      /* of a thread: spills, local arrays and calls */
    USAGE_SHARED_BYTES,     /* static, of a block */
    USAGE_CODE_BYTES,
    USAGE_COUNT
} usage_kind;

/* A figure is KILN_NONE where the image does not tell it. PTX tells only its size, and a host
 * image nothing. */
typedef struct {
    uint32_t of[USAGE_COUNT];
    kiln_hash code; /* of its instructions, where their size is known */
} usage;

usage usage_unknown(void);

/* As JSON spells it: "spill_bytes". */
const char *usage_key(usage_kind kind);

/* Maps the symbol of each of the image's kernels to its `usage`. */
bool usage_read(const image *from, map *out);

#endif
