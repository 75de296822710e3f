#include "cuda_context.h"

kiln_cuda_functions kiln_cuda;
kiln_dynlib kiln_cuda_dynlib;

static const char *cause_of(int result) {
    /* kiln calls cuInit first, so only a fork leaves the driver uninitialized. */
    if (result == KILN_CUDA_ERROR_NOT_INITIALIZED)
        return ": " KILN_FORKED;
    if (result == KILN_CUDA_ERROR_DEINITIALIZED)
        return ": the process is exiting, and the driver has shut down";
    return "";
}

kiln_status kiln_cuda_check(int result, const char *call) {
    if (result == 0)
        return KILN_OK;
    const char *name = NULL;
    if (kiln_cuda.cuGetErrorName)
        kiln_cuda.cuGetErrorName(result, &name);
    return KILN_FAIL(
        result == KILN_CUDA_ERROR_OUT_OF_MEMORY ? KILN_ERROR_MEMORY : KILN_ERROR_DRIVER,
        "%s failed: %s (%d)%s", call, name ? name : "CUDA error", result, cause_of(result));
}

/* Takes a hold on the primary context and drops any earlier one. After a reset, this is also what
 * brings the context back. */
static int hold_primary(kiln_device *device) {
    void *context;
    int result = kiln_cuda.cuDevicePrimaryCtxRetain(&context, device->handle);
    if (result == 0 && atomic_exchange(&device->context, context))
        kiln_cuda.cuDevicePrimaryCtxRelease_v2(device->handle);
    return result;
}

static bool current_context_is_on(kiln_device *device) {
    void *current = NULL;
    int handle;
    if (kiln_cuda.cuCtxGetCurrent(&current) != 0 || !current)
        return false;
    if (current == atomic_load(&device->context))
        return true;
    return kiln_cuda.cuCtxGetDevice(&handle) == 0 && handle == device->handle;
}

bool kiln_cuda_enter(kiln_device *device, void *stream, kiln_cuda_scope *scope) {
    scope->pushed = false;
    if (kiln_cuda_stream_has_context(stream) || current_context_is_on(device))
        return true;
    scope->result = atomic_load(&device->context) ? 0 : hold_primary(device);
    if (scope->result == 0)
        scope->result = kiln_cuda.cuCtxPushCurrent_v2(atomic_load(&device->context));
    scope->pushed = scope->result == 0;
    return scope->pushed;
}

bool kiln_cuda_leave(kiln_device *device, kiln_cuda_scope *scope) {
    void *popped;
    if (scope->pushed)
        kiln_cuda.cuCtxPopCurrent_v2(&popped);
    if (scope->retried || (scope->result != KILN_CUDA_ERROR_CONTEXT_IS_DESTROYED &&
                           scope->result != KILN_CUDA_ERROR_INVALID_CONTEXT))
        return false;
    scope->retried = true;
    return hold_primary(device) == 0;
}
