/* The containers that compilers put a translation unit's device code in: NVIDIA's fatbin and
 * clang's offload bundle. Reading one lists its entries, which are expanded when they are needed.
 */
#ifndef IMAGE_OFFLOAD_H
#define IMAGE_OFFLOAD_H

#include "elf_file.h"
#include "offload_entry.h"

/* A shrunk binary has this section, with a record for each container that went into its pack. */
#define OFFLOAD_RECORD_SECTION ".kiln_modules"

typedef VEC(offload_container) offload_containers;

bool offload_starts(span bytes);

/* Appends the containers that follow each other in a file or a section. */
bool offload_read_row(span bytes, offload_containers *out);

bool offload_is_section(const elf_section *section);

/* What a binary's containers are called, in the order of their addresses: "0001" for number 0. */
static inline const char *offload_module_name(size_t number) {
    return str_format("%04zu", number + 1);
}

/* The entry's image, followed by a NUL, in a block of its own that may go to mem_free. */
bool offload_expand(const offload_entry *entry, span *out);

#endif
