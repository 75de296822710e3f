#include "hip_device.h"

#include "os.h"

kiln_hip_functions kiln_hip;
kiln_dynlib kiln_hip_dynlib;
unsigned kiln_hip_forks_at_start;

/* HIP does not notice a fork, and a child has none of the threads that it would wait for. */
enum { FORKED = -1 };

kiln_status kiln_hip_check(int result, const char *call) {
    if (result == 0)
        return KILN_OK;
    if (result == FORKED)
        return KILN_FAIL(KILN_ERROR_DRIVER, KILN_FORKED);
    return KILN_FAIL(result == KILN_hipErrorOutOfMemory ? KILN_ERROR_MEMORY : KILN_ERROR_DRIVER,
                     "%s failed: %s (%d)", call,
                     kiln_hip.hipGetErrorName ? kiln_hip.hipGetErrorName(result) : "HIP error",
                     result);
}

int kiln_hip_enter(kiln_device *device, int *out_previous) {
    *out_previous = device->ordinal;
    if (kiln_os_forks() != kiln_hip_forks_at_start)
        return FORKED;
    int result = kiln_hip.hipGetDevice(out_previous);
    if (result || *out_previous == device->ordinal)
        return result;
    return kiln_hip.hipSetDevice(device->ordinal);
}

void kiln_hip_leave(kiln_device *device, int previous) {
    if (previous != device->ordinal)
        kiln_hip.hipSetDevice(previous);
}
