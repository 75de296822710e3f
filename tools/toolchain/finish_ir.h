/* Assembles LLVM IR outside the Make rules, with the clang and flags that they would use. */
#ifndef BUILD_FINISH_IR_H
#define BUILD_FINISH_IR_H

#include "file.h"
#include "targets.h"

typedef struct {
    const char *output;    /* temporary files go beside it */
    build_targets targets; /* for IR that names no processor */
} finish_options;

/* An ir_finisher, whose context is a finish_options. AMD's IR gives code objects, NVIDIA's PTX. */
bool finish_ir(const void *context, const char *origin, span bytes, pieces *out);

#endif
