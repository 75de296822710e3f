/* A kernel's scratch plan is kept in a device variable, so that an image says all that there is to
 * know about it wherever it goes. The note is text: "<bytes> <alignment> <hidden>", then a line for
 * each request of the plan. */
#ifndef IMAGE_SCRATCH_NOTE_H
#define IMAGE_SCRATCH_NOTE_H

#include "library.h"

/* The variable's name is this and the kernel's symbol. */
#define SCRATCH_NOTE_PREFIX "__kiln_scratch_"

#define SCRATCH_MAX_BYTES (UINT64_C(1) << 30)

/* If `symbol` is a note, gives its kernel the traits. The image's kernels are read and sorted.
 * `lists_hidden` says that their parameters include those that the plan added. */
bool scratch_read_note(image *of, const char *symbol, span note, bool lists_hidden);

#endif
