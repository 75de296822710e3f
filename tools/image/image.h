/* Reads a finished image. Its target, kernels and parameter layouts come from its own bytes. */
#ifndef IMAGE_IMAGE_H
#define IMAGE_IMAGE_H

#include "elf_file.h"
#include "library.h"
#include "msgpack.h"

/* `bytes` must be followed by a NUL. */
bool image_parse(const char *origin, span bytes, image *out);

bool image_machine_is_gpu(uint64_t elf_machine);

/* Whether these bytes start as LLVM IR or bitcode does. */
bool image_is_llvm(span bytes);

/* "cubin", "ptx", "hsaco" or "so". */
const char *image_extension(const kiln_target *target);

/* The least CUDA version whose driver compiles a PTX ISA version. */
uint32_t image_ptx_driver(unsigned isa);

/* One reader per kind of ELF image. Each fills the target, kernels, globals and driver version. */
bool cubin_read(const elf_file *file, image *out);
bool hsaco_read(const elf_file *file, image *out);
bool host_image_read(const elf_file *file, image *out);

/* A record of a cubin's .nv.info or .nv.compat section. */
typedef struct {
    unsigned id;
    span value;
} cubin_attribute;
bool cubin_next_attribute(cursor *in, cubin_attribute *out);

/* A code object's metadata, and the array of kernels in it. */
bool hsaco_read_metadata(const elf_file *file, msgpack_value *root, msgpack_value *kernels);

/* Names the first kernel of a code object that spills registers, or sets *out to NULL. */
bool hsaco_find_spills(const elf_file *file, const char **out);

/* Adds a variable unless it is one of the compiler's own. */
void image_add_global(image *to, const char *symbol);

/* Adds a parameter after the earlier ones, at its alignment. */
void image_add_param(image_symbol *kernel, uint32_t size, uint32_t align);

#endif
