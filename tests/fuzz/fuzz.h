/* What the libFuzzer harnesses share. A finding is a sanitizer's report, a hang, or a failed HOLDS.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include "ir.h"
#include "library.h"

/* Each harness defines this. `input` is a copy that it may change, and is followed by a NUL. */
void fuzz_one(span input);

void fuzz_holds(bool condition, const char *text);
#define HOLDS(...) fuzz_holds(__VA_ARGS__, #__VA_ARGS__)

/* Writes a file in the current folder, which the runner makes for the purpose. Returns `name`. */
const char *fuzz_file(const char *name, span bytes);

/* Runs the kiln command in this process, which releases all memory: the input's too. */
int fuzz_command(strings words);
#define KILN(...) fuzz_command(STRINGS("kiln", __VA_ARGS__))

/* Writes a resolved library's header and pack, which the loader must then accept. */
void fuzz_pack(library *lib);

/* Takes a module through the steps that follow reading: naming, the pack, and the header. */
void fuzz_embed(module *of);

/* The rewriter's promises, for a module in either language. */
void fuzz_rewrite(ir_module *parsed);

#endif
