/* Takes a cubin or an AMD code object apart into code sections and tables. kiln_elf_join() is the
 * inverse, and its header has the idea and an example. Any thread may call this. */
#ifndef EMBED_ELF_SPLIT_H
#define EMBED_ELF_SPLIT_H

#include "layout/elf_join.h"

typedef struct {
    kiln_elf_layout layout;
    uint8_t *tables;
    size_t tables_size;
} elf_pieces;

/* False if the image is no such ELF file, or there is no memory. Either way, free `out` after. */
bool elf_split(const uint8_t *image, size_t size, kiln_elf_cut cut, elf_pieces *out);
void elf_pieces_free(elf_pieces *pieces);

#endif
