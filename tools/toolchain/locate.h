/* An assembler reports errors in the IR that kiln gave it. This finds them in the user's files. */
#ifndef BUILD_LOCATE_H
#define BUILD_LOCATE_H

#include "toolchain.h"

/* Compiles and assembles again, with line information, and returns a "\nfile:line: error: ..." for
 * each error that has a place; else "". `front` is NULL for a source that is IR. Only a failed
 * build pays for this. Overwrites the failure's message. */
const char *locate_errors(const job *assemble, const job *front);

#endif
