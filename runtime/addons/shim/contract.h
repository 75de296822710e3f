/* What `kiln shrink` writes into a binary, and the shim reads there. It is a stored format.
 *
 * The compiler gives each fatbin (or offload bundle) a 24-byte wrapper in .nvFatBinSegment (or
 * .hipFatBinSegment), and a constructor hands that to the runtime. Shrinking overwrites the first 8
 * bytes of the wrapper, which no relocation touches, with the way to a record:
 *
 *     wrapper -> record -> pack -> module
 *
 * Every link is a distance in the loaded file. So none needs a relocation, a program header or a
 * section name, and strip and patchelf, which move no loaded address of these, cannot break one.
 * A wrapper that is left alone is registered at start, as it always was. */
#ifndef KILN_SHIM_CONTRACT_H
#define KILN_SHIM_CONTRACT_H

#include "kiln.h"

#include <stdint.h>

/* The shared shim. Its file name and its symbols hold kiln's version, so that the shims of several
 * versions can be in one process. An import `name` is renamed to KILN_SHIM_PREFIX "name". */
#define KILN_SHIM_SONAME "libkiln-shim-" KILN_VERSION ".so"
#define KILN_SHIM_PREFIX "kiln" KILN_VERSION "_"

/* The static shim leaves this section in a binary. It holds a kiln_shim_marker. */
#define KILN_SHIM_STATIC_SECTION ".kiln_shim"

typedef struct {
    char version[16]; /* KILN_VERSION, padded with NULs */
    /* The addresses of the shim's __cudaRegisterFatBinary and __hipRegisterFatBinary, each less
     * that of its own field. */
    int32_t cuda_register, hip_register;
} kiln_shim_marker;

#define KILN_CUDA_WRAPPER_MAGIC 0x466243b1U
#define KILN_HIP_WRAPPER_MAGIC 0x48495046U
#define KILN_SHRUNK_WRAPPER_MAGIC 0x6e6c694bU /* "Kiln" */
#define KILN_SHRUNK_VERSION 1U
#define KILN_SHRUNK_ALIGN 8U /* of wrappers and records */

typedef struct {
    uint32_t magic;
    /* The vendor's version. Once shrunk: (record - wrapper) / KILN_SHRUNK_ALIGN. */
    int32_t version_or_distance;
    uint64_t fatbin;    /* an address. The shim never reads it in a shrunk wrapper */
    uint64_t prelinked; /* an address or 0; passed on as it is */
} kiln_fatbin_wrapper;

/* EAGER: the module is registered at start, with all its images. The shim sees for itself which
 * modules have a managed variable. */
enum { KILN_SHRUNK_EAGER = 1 };

/* One for each shrunk wrapper. All of a file's records name the same pack, and several may name the
 * same module. */
typedef struct {
    uint32_t version; /* KILN_SHRUNK_VERSION */
    uint32_t flags;
    uint32_t wrapper_magic; /* these two are what the wrapper held */
    int32_t wrapper_version;
    int64_t pack; /* the pack's address less this record's */
    uint64_t pack_size;
    uint32_t module; /* in the pack */
    uint32_t reserved;
} kiln_shrunk_record;

_Static_assert(sizeof(kiln_fatbin_wrapper) == 24 && sizeof(kiln_shrunk_record) == 40,
               "the format is fixed");

/* A module of the pack has an image for each entry of the fatbin or bundle that --targets kept, in
 * the file's order. The pack's notes hold the rest:
 *
 *                     CUDA                                         HIP
 *     module's note   the fatbin's header                          nothing
 *     image's note    the entry's header, with its flags, name     the entry's ID
 *                     and JIT options, as it was
 *     image           a cubin, or PTX without its NUL              a code object
 *     foreign image   the payload as it was stored: padded, and    the entry's bytes (the host's
 *                     compressed if it was (LTO IR, new kinds)     entry, SPIR-V)
 *
 * The shim mends the sizes and compression flags in the header of an entry that is not foreign. */

#endif
