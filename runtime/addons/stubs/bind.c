/* Points a slot at the vendor's function. */
#include "stub.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

static kiln_stub_code stand_in(const kiln_stub_slot *slot, int (*usual)(void)) {
    for (const kiln_stub_stand_in *at = slot->api->stand_ins; at->name; at++)
        if (strcmp(at->name, slot->name) == 0)
            return at->code;
    return (kiln_stub_code)usual;
}

kiln_stub_code kiln_stub_bind(kiln_stub_slot *slot) {
    int callers_errno = errno;
    kiln_stub_code code;
    void *library = kiln_stub_open(slot->api);
    if (library) {
        /* Only the exact name will do: each version of a function has parameters of its own. */
        void *address = dlsym(library, slot->name);
        memcpy(&code, &address, sizeof code);
        if (!code)
            code = stand_in(slot, slot->api->too_old);
        atomic_store(&slot->code, code);
    } else {
        /* The slot stays unbound, since the process may yet load a copy. */
        code = stand_in(slot, slot->api->absent);
    }
    dlerror();
    errno = callers_errno;
    return code;
}
