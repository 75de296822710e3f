/* Kernels' signatures, from debug information or, failing that, from the IR alone. */
#ifndef TYPES_DECLARED_H
#define TYPES_DECLARED_H

#include "dwarf.h"
#include "type.h"

typedef struct {
    dwarf debug;
    map functions;             /* by linkage name, and by address in hex */
    map headers;               /* by path: see home.c */
    map defined, by_last_name; /* what those headers define */
    VEC(type *) unspelled;     /* templates' instances and nested types: see type_spell_in_cxx */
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

/* The include guard of CUDA's header for float4, __half and their kin. NULL for other names. */
const char *type_vendor_guard(const char *name);

/* Does the same for the templates' instances and nested types that were met since the last
 * call. `parameters` is from the kernel's symbol, which spells more than CUDA 13's DWARF does. */
void type_spell_in_cxx(type_reader *reader, const signature *kernel, const char *parameters);

#endif
