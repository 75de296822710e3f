/* The vendors' libraries: their names on every system, in the order in which they are tried. The
 * loader, interop and the stubs all search by these entries. */
#ifndef KILN_VENDOR_LIBRARY_H
#define KILN_VENDOR_LIBRARY_H

#include <string.h>

typedef struct kiln_vendor_library {
    const char *variable; /* names the file to open, and then nothing else is tried */
    const char *stem;     /* how the file name of a copy that is already loaded starts */
    const char *files;    /* what to open otherwise, each followed by a NUL */
    const char *witness;  /* a function without which a file is not this library */
    const struct kiln_vendor_library *leader; /* whose installation this should come from */
} kiln_vendor_library;

extern const kiln_vendor_library kiln_cuda_library, kiln_hip_library, kiln_metal_library,
    kiln_nvrtc_library, kiln_hiprtc_library, kiln_hsa_library;

#define KILN_EACH_FILE(file, library) \
    for (const char *(file) = (library)->files; *(file); (file) += strlen(file) + 1)

#endif
