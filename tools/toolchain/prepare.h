/* What happens to IR between the front end and the assembler. */
#ifndef TOOLCHAIN_PREPARE_H
#define TOOLCHAIN_PREPARE_H

#include "ir.h"
#include "job.h"

typedef struct {
    span text;
    kiln_hash hash;   /* of all in the text that can change the image */
    ir_module module; /* empty unless the IR is PTX or LLVM's */
    strings matched;  /* the export patterns that matched here; `embed` checks the whole library */
} prepared_ir;

/* scratch_plan_ptx or scratch_plan_llvm. */
typedef bool scratch_planner(const char *path, span text, bool linked, span *out);

/* For PTX and LLVM IR: plans scratch memory, and exports the kernels and <name>.exports. */
bool prepare_ir(const job *step, const char *ir_path, scratch_planner *plan, prepared_ir *out);

/* For the same two: adds the fingerprint. */
bool prepare_stamp(const job *step, span ir, kiln_hash fingerprint, span *out);

#endif
