/* Puts an ELF image together again from its *tables*: all its bytes that are not instructions.
 *
 * Instructions and tables want different codecs, so the encoder cuts the code sections out, and
 * rewrites the rest as elf_tables.h describes. The section headers go first, as they say where the
 * holes are.
 *
 *     image    ELF header | .strtab | .symtab | .text.a | .text.b | .rodata | section headers
 *     tables   count | ELF header | section headers | .strtab | .symtab | .rodata
 */
#ifndef KILN_ELF_JOIN_H
#define KILN_ELF_JOIN_H

#include "elf_sections.h"
#include "kiln.h"

/* Which sections are left out of the tables. */
typedef enum { KILN_CUT_CODE, KILN_CUT_CODE_AND_CAPSULES } kiln_elf_cut;

/* The count of sections, in front of the ELF header. */
enum { KILN_ELF_COUNT_BYTES = 4 };

typedef struct {
    size_t offset, size;
} kiln_elf_range;

/* Walks the parts of an image that its tables hold after the headers. Start with all zeros. */
typedef struct {
    kiln_elf_range range;
    size_t resume;
    uint32_t next_section;
} kiln_elf_walk;

/* Sets `walk->range` to the next part, which may be empty. False after the last one. */
bool kiln_elf_next_kept(const kiln_elf_layout *layout, size_t image_size, kiln_elf_cut cut,
                        kiln_elf_walk *walk);

/* Writes all of `image` but the sections that were cut, which it neither reads nor writes. They are
 * those of kind KILN_SECTION_CODE in `layout`, in ascending order. The caller frees
 * `layout->sections`, which is NULL after a failure. `tables` is untrusted. Sets no message. */
kiln_status kiln_elf_join(const uint8_t *tables, size_t tables_size, kiln_elf_cut cut,
                          uint8_t *image, size_t image_size, kiln_elf_layout *layout);

#endif
