/* The CUDA driver API. With no driver it behaves like one that has no device. */
#include "stub.h"

#include <stddef.h>
#include <stdint.h>

enum { INVALID_VALUE = 1, NO_DEVICE = 100, NOT_SUPPORTED = 801, SYMBOL_NOT_FOUND = 1 };

extern kiln_stub_api kiln_stub_cuda;

static int absent(void) {
    return NO_DEVICE;
}

static int too_old(void) {
    return NOT_SUPPORTED;
}

static int failure(void) {
    return atomic_load(&kiln_stub_cuda.handle) ? too_old() : absent();
}

/* Programs that ignore the status still get a count, or a version, of 0. */
static int zero(int *out) {
    if (out)
        *out = 0;
    return failure();
}

static int no_address(const char *symbol, void **out) {
    (void)symbol;
    if (out)
        *out = NULL;
    return failure();
}

static int no_address_v2(const char *symbol, void **out, int version, uint64_t flags, int *why) {
    (void)version;
    (void)flags;
    if (why)
        *why = SYMBOL_NOT_FOUND;
    return no_address(symbol, out);
}

/* Never NULL, which error macros would pass to printf. */
static int answer(int code, const char **out, const char *success, const char *no_device) {
    if (!out)
        return INVALID_VALUE;
    *out = code == 0 ? success : code == NO_DEVICE ? no_device : "unrecognized error code";
    return code == 0 || code == NO_DEVICE ? 0 : INVALID_VALUE;
}

static int error_name(int code, const char **out) {
    return answer(code, out, "CUDA_SUCCESS", "CUDA_ERROR_NO_DEVICE");
}

static int error_string(int code, const char **out) {
    return answer(code, out, "no error", kiln_stub_why_absent(&kiln_stub_cuda));
}

static const kiln_stub_stand_in stand_ins[] = {
    KILN_STUB_STAND_IN(cuDeviceGetCount, zero),
    KILN_STUB_STAND_IN(cuDriverGetVersion, zero),
    KILN_STUB_STAND_IN(cuGetErrorName, error_name),
    KILN_STUB_STAND_IN(cuGetErrorString, error_string),
    KILN_STUB_STAND_IN(cuGetProcAddress, no_address),
    KILN_STUB_STAND_IN(cuGetProcAddress_v2, no_address_v2),
    {NULL, NULL},
};

kiln_stub_api kiln_stub_cuda = {
    .library = &kiln_cuda_library, .absent = absent, .too_old = too_old, .stand_ins = stand_ins};
