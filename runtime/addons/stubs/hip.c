/* The HIP runtime. Where there is none it behaves like one that has no device. */
#include "stub.h"

#include <stddef.h>

enum { NO_DEVICE = 100, NOT_SUPPORTED = 801 };

extern kiln_stub_api kiln_stub_hip;

static int absent(void) {
    return NO_DEVICE;
}

static int too_old(void) {
    return NOT_SUPPORTED;
}

static int no_devices(int *out_count) {
    if (out_count)
        *out_count = 0;
    return NO_DEVICE;
}

static const char *error_name(int code) {
    return code == 0 ? "hipSuccess" : code == NO_DEVICE ? "hipErrorNoDevice" : "hipErrorUnknown";
}

static const char *error_string(int code) {
    return code == NO_DEVICE ? kiln_stub_why_absent(&kiln_stub_hip) : error_name(code);
}

/* The rest return something other than a status. */

static const char *no_name(void) {
    return "unknown";
}

static void *no_handle(void) {
    return NULL;
}

static int no_ordinal(void) {
    return -1;
}

typedef struct {
    int x, y, z, w, kind;
} channels;

static channels describe_channels(int x, int y, int z, int w, int kind) {
    return (channels){x, y, z, w, kind};
}

static const kiln_stub_stand_in stand_ins[] = {
    KILN_STUB_STAND_IN(hipGetDeviceCount, no_devices),
    KILN_STUB_STAND_IN(hipGetErrorName, error_name),
    KILN_STUB_STAND_IN(hipGetErrorString, error_string),
    KILN_STUB_STAND_IN(hipApiName, no_name),
    KILN_STUB_STAND_IN(hipGetCmdName, no_name),
    KILN_STUB_STAND_IN(hipKernelNameRef, no_name),
    KILN_STUB_STAND_IN(hipKernelNameRefByPtr, no_name),
    KILN_STUB_STAND_IN(hipGetStreamDeviceId, no_ordinal),
    KILN_STUB_STAND_IN(hipCreateChannelDesc, describe_channels),
    KILN_STUB_STAND_IN(__hipRegisterFatBinary, no_handle),
    {NULL, NULL},
};

kiln_stub_api kiln_stub_hip = {
    .library = &kiln_hip_library, .absent = absent, .too_old = too_old, .stand_ins = stand_ins};
