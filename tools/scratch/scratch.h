/* The scratch planner's entry points, one for each language. */
#ifndef SCRATCH_SCRATCH_H
#define SCRATCH_SCRATCH_H

#include "image.h"
#include "plan.h"

/* Replace the markers of kiln_scratch.h with addresses. Each kernel that needs scratch gets hidden
 * parameters and a note, and each such function its frame's address. Text with no marker is
 * returned as it is. `text` must be followed by a NUL. */
bool scratch_plan_ptx(const char *path, span text, bool linked, span *out);
bool scratch_plan_llvm(const char *path, span text, bool linked, span *out);

#define SCRATCH_MARKER "kiln.scratch"

/* host.c: the plan for an unoptimized object that has a section for each function. */
bool scratch_plan_object(const elf_file *object, program *out);

/* note.c */

/* The distance between two blocks' scratch. */
static inline uint64_t scratch_stride(const routine *kernel) {
    return round_up(kernel->bytes, kernel->align);
}

/* `hidden` has a KILN_HIDDEN_ letter for each parameter that was added. */
const char *scratch_note(const program *of, const routine *kernel, const char *hidden);

/* "1, 2, 3": the bytes of a note as an initializer. */
const char *scratch_note_numbers(const char *note);

#endif
