/* Writes a relocatable object, with no assembler. */
#ifndef EMBED_OBJECT_H
#define EMBED_OBJECT_H

#include "file.h"
#include "platform.h"

/* All that it defines is hidden. The object has one kiln_library, whose `bytes` is the pack. */
typedef struct {
    const link_platform *platform;
    pieces pack;
    strings strong, weak;   /* names for the kiln_library */
    const char *link_check; /* an undefined symbol for its `link_check`, or NULL */
    const char *opener;     /* likewise for its `decoder`, which the loader calls */
    strings decoders; /* undefined symbols. Pointers to them follow it, so that they are linked */
} object_plan;

/* Each object's size is a multiple of 8. */
pieces object_write(const object_plan *plan);
uint64_t pieces_size(pieces list);

/* ---- For the writer of each format ---- */

pieces object_write_elf(const object_plan *plan);
pieces object_write_coff(const object_plan *plan);
pieces object_write_macho(const object_plan *plan);

/* The kiln_library and the list that follows it, with their pointers still null. */
span object_data(const object_plan *plan);

/* A pointer in that data, and the undefined symbol that it points at. */
typedef struct {
    uint32_t offset;
    const char *symbol;
} object_import;

typedef VEC(object_import) object_imports;

object_imports object_list_imports(const object_plan *plan);

/* The pack between two runs of bytes, and not copied. */
pieces object_join(span head, const object_plan *plan, span tail);

#endif
