/* What the per-source build steps share. */
#ifndef STEP_STEP_H
#define STEP_STEP_H

#include "command.h"
#include "toolchain.h"
#include "tracking.h"

#define STEP_USAGE "--recipe FILE --source FILE -o OUT"
// clang-format off
#define STEP_OPTIONS \
    {.name = "output", .letter = 'o', .value = "OUT", .required = true, .help = "the file to write"}, \
    {.name = "recipe", .value = "FILE", .required = true, .help = "the recipe that `kiln configure` wrote"}, \
    {.name = "source", .value = "FILE", .required = true, .help = "the kernel source"}, \
    {.name = "variant", .value = "LABEL", .help = "the variant's keys and values, as @KEY-value@KEY-value"}, \
    TRACKING_OPTIONS
// clang-format on

/* In a module step's types, a key may start with the one module that it is for, and this. */
#define STEP_OWNER_MARK "\n"

bool step_open(const arguments *given, const char *recipe, job *out);

/* Puts the source and target in front of the failure. Returns false. */
bool step_blame(const job *step);

/* Whether the source is .ptx, .ll or .bc, which no front end compiles. */
bool step_has_ir_source(const job *step);

/* The signatures of the kernels in the IR that the front step wrote. */
bool step_declare(const job *step, const char *ir_path, signatures *out);

/* A hash of `seed` and of the recipe's values for these keys. */
kiln_hash step_hash(kiln_hash seed, records recipe, strings keys);

/* Adds the stamp to IR, and assembles it. */
bool step_stamp_and_assemble(const job *step, span ir, kiln_hash fingerprint, span *out);

/* Appends a finished image, after checking that it has its stamp. */
bool step_add_image(const job *step, span bytes, kiln_hash fingerprint, buffer *out);

/* What `assemble` writes is a list of blobs, each after its size: an image for each part of a
 * split module, or for relocatable code an object and then the least IR that assembles. */
void step_add_blob(buffer *out, span bytes);
bool step_read_blobs(const char *path, pieces *out);

/* Changed inputs often come to the same thing, as when a comment is edited. This says whether
 * `key`, a hash of what matters in them, is what `<output>.key` recorded for the output that is
 * there, so that the work can be skipped. */
bool step_is_done(const char *output, kiln_hash key, span *out_contents);

/* The notes of step_finish. "matched" has the export patterns that matched in `output`. */
records step_notes(const char *output);

/* Writes the key first, with `notes` as further records. It names the output's own hash, so an
 * interrupt between the two files only costs a rebuild. */
bool step_finish(const char *output, span contents, kiln_hash key, span notes);

#endif
