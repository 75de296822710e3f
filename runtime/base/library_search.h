/* The search for a vendor's library on Linux. It needs only libc, since the stubs use it too, and
 * it takes no lock, since a stub may be called under the dynamic linker's own. */
#ifndef KILN_LIBRARY_SEARCH_H
#define KILN_LIBRARY_SEARCH_H

#include "vendor_library.h"

#include <stdbool.h>

typedef struct {
    char tried[1024];  /* " FILE (what was wrong with it)" for each file */
    bool found_broken; /* one of the files is there, but is of no use */
} kiln_search;

/* The file that the library's variable names, or NULL. */
const char *kiln_search_chosen_file(const kiln_vendor_library *library);

/* These return a handle from dlopen, or NULL. */
void *kiln_search_file(kiln_search *search, const kiln_vendor_library *library, const char *file);
void *kiln_search_loaded(kiln_search *search, const kiln_vendor_library *library);

/* The chosen file alone; else a copy that the process holds; else the first of the usual files. */
void *kiln_search_everywhere(kiln_search *search, const kiln_vendor_library *library);

#endif
