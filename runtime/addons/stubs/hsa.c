/* The HSA runtime beneath HIP. Where there is none it behaves like one with no kernel driver. The
 * functions that return no status need a signal or a queue, which nobody can then have. */
#include "stub.h"

#include <stddef.h>

enum { ERROR = 0x1000, INVALID_ARGUMENT = 0x1001, OUT_OF_RESOURCES = 0x1008, NOT_STARTED = 0x100b };

extern kiln_stub_api kiln_stub_hsa;

static int absent(void) {
    return NOT_STARTED;
}

static int too_old(void) {
    return ERROR;
}

static int cannot_start(void) {
    return OUT_OF_RESOURCES;
}

static int status_string(int status, const char **out) {
    if (!out)
        return INVALID_ARGUMENT;
    *out = status ? kiln_stub_why_absent(&kiln_stub_hsa) : "HSA_STATUS_SUCCESS";
    return 0;
}

static const kiln_stub_stand_in stand_ins[] = {
    KILN_STUB_STAND_IN(hsa_init, cannot_start),
    KILN_STUB_STAND_IN(hsa_status_string, status_string),
    {NULL, NULL},
};

kiln_stub_api kiln_stub_hsa = {
    .library = &kiln_hsa_library, .absent = absent, .too_old = too_old, .stand_ins = stand_ins};
