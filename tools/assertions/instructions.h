/* Which instructions each kernel of a PTX or LLVM IR file can reach. */
#ifndef ASSERTIONS_INSTRUCTIONS_H
#define ASSERTIONS_INSTRUCTIONS_H

#include "ir.h"

/* A function, or a variable, whose initializer may name functions. */
typedef struct code_unit {
    const ir_symbol *symbol; /* NULL for LLVM's variables */
    strings instructions;    /* each once: "ld.global.f32", "fdiv", "llvm.amdgcn.s.barrier" */
    strings mentions;        /* keys of other units, and in PTX also words that are none */
    const void *visitor;
} code_unit;

typedef VEC(code_unit *) code_units;

typedef struct {
    code_units kernels;
    map by_key;
} code_graph;

code_graph instructions_read(const ir_module *module);

/* The kernel, then each function that it calls or whose address it can get. Call it once a kernel.
 */
code_units instructions_reach(const code_graph *graph, code_unit *kernel);

/* The pattern's parts, between its dots, are globs. The first must match the instruction's first
 * part, and the others later ones, in order: "ld.local" matches "ld.volatile.local.u32". */
bool instruction_matches(const char *pattern, const char *instruction);

#endif
