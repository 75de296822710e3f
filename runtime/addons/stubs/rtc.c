/* NVRTC and hiprtc, which mirror each other. Neither has a status for a missing compiler or
 * function, so both are internal errors. */
#include "stub.h"

#include <stddef.h>

enum { INTERNAL_ERROR = 11 };

extern kiln_stub_api kiln_stub_nvrtc, kiln_stub_hiprtc;

static int failure(void) {
    return INTERNAL_ERROR;
}

/* Programs fetch the log after a failure, and seldom check those two calls. */
static int log_size(void *program, size_t *out) {
    (void)program;
    if (out)
        *out = 1;
    return failure();
}

static int empty_log(void *program, char *out) {
    (void)program;
    if (out)
        *out = '\0';
    return failure();
}

static const char *nvrtc_error(int code) {
    return code ? kiln_stub_why_absent(&kiln_stub_nvrtc) : "NVRTC_SUCCESS";
}

static const char *hiprtc_error(int code) {
    return code ? kiln_stub_why_absent(&kiln_stub_hiprtc) : "HIPRTC_SUCCESS";
}

static const kiln_stub_stand_in stand_ins[] = {
    KILN_STUB_STAND_IN(nvrtcGetErrorString, nvrtc_error),
    KILN_STUB_STAND_IN(nvrtcGetProgramLogSize, log_size),
    KILN_STUB_STAND_IN(nvrtcGetProgramLog, empty_log),
    KILN_STUB_STAND_IN(hiprtcGetErrorString, hiprtc_error),
    KILN_STUB_STAND_IN(hiprtcGetProgramLogSize, log_size),
    KILN_STUB_STAND_IN(hiprtcGetProgramLog, empty_log),
    {NULL, NULL},
};

static const kiln_stub_library nvrtc = {
    "KILN_NVRTC_LIBRARY", "libnvrtc",
    "libnvrtc.so.13\0libnvrtc.so.12\0libnvrtc.so.11.2\0libnvrtc.so\0"
    "/usr/local/cuda/lib64/libnvrtc.so\0",
    "nvrtcCreateProgram", NULL};

/* Early in ROCm 5, hiprtc was part of the HIP runtime. */
static const kiln_stub_library hiprtc = {
    "KILN_HIPRTC_LIBRARY", "libhiprtc",
    "libhiprtc.so.7\0libhiprtc.so.6\0libhiprtc.so.5\0libhiprtc.so\0/opt/rocm/lib/libhiprtc.so\0"
    "libamdhip64.so.5\0",
    "hiprtcCreateProgram", &kiln_stub_hip_library};

kiln_stub_api kiln_stub_nvrtc = {
    .library = &nvrtc, .absent = failure, .too_old = failure, .stand_ins = stand_ins};
kiln_stub_api kiln_stub_hiprtc = {
    .library = &hiprtc, .absent = failure, .too_old = failure, .stand_ins = stand_ins};
