/* Cuts address ranges out of a binary and adds sections to it. No code or data changes its address,
 * so symbols, debug information and the build ID stay true.
 *
 *     before   | headers tables | code | constants FATBINS unwinding | data |
 *     after    | headers tables | code | constants | unwinding | data | added sections, tables |
 *
 * A segment is split around the whole pages that it loses, and what is added goes in a segment
 * after all others. The program headers grow, and must stay behind the ELF header, where GNU strip
 * puts them again. So the dynamic linker's tables that are in their way move to the new segment
 * too. */
#ifndef SHRINK_LAYOUT_H
#define SHRINK_LAYOUT_H

#include "object.h"
#include "segments.h"

typedef struct {
    const char *name;
    pieces contents;  /* whose bytes may change until they are written, but not their sizes */
    uint64_t address; /* set by layout_apply; a multiple of 16 */
} added_section;

typedef struct {
    byte_ranges cuts; /* each lies inside one section, and no two overlap */
    VEC(added_section *) added;
    span strings;            /* a longer dynamic string table, or empty */
    dynamic_entries dynamic; /* all the entries that the file is to have */
} layout_request;

/* The new file's pieces point into `file`, so later patches to its data and relocations show. */
bool layout_apply(binary *file, const layout_request *request, pieces *out);

#endif
