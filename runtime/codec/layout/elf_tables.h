/* Rewrites an ELF image's tables in place, so that they repeat themselves.
 *
 * Most numbers in a table follow from the row before: a section starts where the last one ended,
 * and a symbol's name is the next string. Each such number is replaced by its difference from the
 * prediction, and the table is then stored column by column, which lines up the zeros.
 *
 *     offset  size  alignment          offset  size  alignment
 *     0x1000  0x30  4           ->     0       0x30  4
 *     0x1030  0x44  4                  0       0x44  4
 *     0x1080  0x80  128                0       0x80  128
 *
 * One function serves both directions, so that the two cannot drift apart. All arithmetic wraps,
 * and so any bytes come back. */
#ifndef KILN_ELF_TABLES_H
#define KILN_ELF_TABLES_H

#include "elf_sections.h"

typedef enum { KILN_TO_DIFFERENCES, KILN_FROM_DIFFERENCES } kiln_direction;

/* The sections' contents, and the names in the section headers. The headers' other fields must be
 * as in the original image. False if there is no memory, or a name's offset is near 2^32. */
bool kiln_elf_rewrite_sections(uint8_t *image, const kiln_elf_layout *layout,
                               kiln_direction direction);

/* The section headers, apart from their names. False if there is no memory. */
bool kiln_elf_rewrite_headers(uint8_t *image, const kiln_elf_layout *layout,
                              kiln_direction direction);

#endif
