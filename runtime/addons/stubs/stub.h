/* What the stubs share. A stub is a jump through a slot (jumps.S), so it needs no signature and no
 * vendor header. Each API is a table of names, <api>.names, and a description, <api>.c. */
#ifndef KILN_STUB_H
#define KILN_STUB_H

#include "vendor_library.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef void (*kiln_stub_code)(void);

typedef struct {
    const char *name;
    kiln_stub_code code;
} kiln_stub_stand_in;

#define KILN_STUB_STAND_IN(name, function) \
    { #name, (kiln_stub_code)(function) }

typedef struct {
    const kiln_vendor_library *library;
    int (*absent)(void);                 /* what is called where there is no library */
    int (*too_old)(void);                /* and where the library lacks the function */
    const kiln_stub_stand_in *stand_ins; /* called in place of both; ends with a NULL name */
    _Atomic(void *) handle;
    _Atomic(const char *) why_absent;
} kiln_stub_api;

/* jumps.S lays out one for each name. */
typedef struct {
    _Atomic(kiln_stub_code) code;
    kiln_stub_api *api;
    char name[];
} kiln_stub_slot;

/* Opens the API's library, or returns NULL. It is never closed. */
void *kiln_stub_open(kiln_stub_api *api);

/* What was tried when the library was first found absent. Valid for the life of the process. */
const char *kiln_stub_why_absent(kiln_stub_api *api);

/* Called by first_call.S: the code that this call goes to. */
kiln_stub_code kiln_stub_bind(kiln_stub_slot *slot);

#endif
