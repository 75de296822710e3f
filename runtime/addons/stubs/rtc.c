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

kiln_stub_api kiln_stub_nvrtc = {
    .library = &kiln_nvrtc_library, .absent = failure, .too_old = failure, .stand_ins = stand_ins};
kiln_stub_api kiln_stub_hiprtc = {
    .library = &kiln_hiprtc_library, .absent = failure, .too_old = failure, .stand_ins = stand_ins};
