/* Kernels' signatures, from debug information or, failing that, from the IR alone. */
#ifndef TYPES_DECLARED_H
#define TYPES_DECLARED_H

#include "dwarf.h"
#include "type.h"

typedef struct {
    dwarf debug;
    map functions; /* by linkage name, and by address in hex */
    map headers;   /* by path: see home.c */
    unsigned depth;
} type_reader;

/* Call it once `debug` is filled. */
void type_reader_index(type_reader *reader);

/* The function's entry, or NULL. `file` is NULL for PTX. */
const die *type_reader_function(const type_reader *reader, const elf_file *file,
                                const elf_symbol *symbol);

signature *signature_of_function(type_reader *reader, const die *function, const char *symbol);

/* A signature for each kernel of `ir`, whose parameters give the exact alignments. With no
 * `reader`, they are the types that the IR itself declares. */
void signatures_of_ir(const ir_module *ir, type_reader *reader, const elf_file *file,
                      signatures *out);

/* lowered.c: false, with no message, if the types are not simple enough to be read this way. */
bool signatures_of_lowered_c(span text, const ir_module *ptx, signatures *out);

/* convert.c. A typedef gives way to its target, unless it is one of C's own such as size_t. */
type *type_through_typedef(const char *name, type *target);
type *type_qualified(type_kind qualifier, type *target);
type *type_of_die(type_reader *reader, uint64_t offset);

/* home.c: sets the guard and spelling by which host code can reach its own copy of the type. */
void type_find_home(type_reader *reader, const die *entry, type *of);

#endif
