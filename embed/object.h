/* Writes a relocatable ELF object for this machine, with no assembler. */
#ifndef EMBED_OBJECT_H
#define EMBED_OBJECT_H

#include "file.h"

/* All that it defines is hidden. The object has one kiln_library, whose `bytes` is the pack. */
typedef struct {
    pieces pack;
    strings strong, weak;   /* names for the kiln_library */
    const char *link_check; /* an undefined symbol for its `link_check`, or NULL */
    const char *needs;      /* an undefined symbol for its `decoder`, or NULL */
} object_plan;

pieces object_write(const object_plan *plan);
uint64_t pieces_size(pieces list);

#endif
