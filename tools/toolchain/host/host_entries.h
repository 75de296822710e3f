/* Writes the C++ for what a host image exports, as kiln_host_abi.h lays it down. */
#ifndef TOOLCHAIN_HOST_ENTRIES_H
#define TOOLCHAIN_HOST_ENTRIES_H

#include "declared.h"
#include "hash.h"

/* The source, compiled once to learn which kernels and variables it has. */
typedef struct {
    elf_file file;
    type_reader reader;
} survey;

/* Whether this is a kernel (STT_FUNC) or a device variable (STT_OBJECT), as lower_cuda marked them.
 */
bool host_is_marked(const elf_symbol *symbol, unsigned kind);

bool host_write_entries(survey *found, buffer *out);
void host_write_stamp(kiln_hash fingerprint, buffer *out);

#endif
