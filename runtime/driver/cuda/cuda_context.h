/* The CUDA driver's functions, and the choice of the context in which one is called. */
#ifndef KILN_CUDA_CONTEXT_H
#define KILN_CUDA_CONTEXT_H

#include "cuda_api.h"
#include "driver.h"

typedef struct {
    KILN_CUDA_FUNCTIONS(KILN_IMPORT_FIELD)
} kiln_cuda_functions;

/* Both are set when the driver starts. */
extern kiln_cuda_functions kiln_cuda;
extern kiln_dynlib kiln_cuda_dynlib;

/* Turns the driver's result into a status, and a failure into a message that names the call. */
kiln_status kiln_cuda_check(int result, const char *call);

#define KILN_CUDA_CALL(function, ...) kiln_cuda_check(kiln_cuda.function(__VA_ARGS__), #function)

typedef struct {
    int result;
    bool pushed, retried;
} kiln_cuda_scope;

bool kiln_cuda_enter(kiln_device *device, void *stream, kiln_cuda_scope *scope);

/* Returns whether to run the call again, which is once after a device reset. */
bool kiln_cuda_leave(kiln_device *device, kiln_cuda_scope *scope);

/* Evaluates `call` in the stream's context, else in the caller's if that is on the device, else in
 * the primary context, and returns its status. */
#define KILN_CUDA_RETURN_IN_CONTEXT(device, stream, name, call) \
    do {                                                        \
        kiln_cuda_scope scope = {0};                            \
        do {                                                    \
            if (kiln_cuda_enter(device, stream, &scope))        \
                scope.result = (call);                          \
        } while (kiln_cuda_leave(device, &scope));              \
        return kiln_cuda_check(scope.result, name);             \
    } while (0)

/* The same for one of the driver's functions. */
#define KILN_CUDA_RETURN_CALL(device, stream, function, ...) \
    KILN_CUDA_RETURN_IN_CONTEXT(device, stream, #function, kiln_cuda.function(__VA_ARGS__))

/* cuda_events.c */
extern const kiln_event_driver kiln_cuda_events;
extern const kiln_pool_driver kiln_cuda_pool;

/* cuda_launch.c */
kiln_status kiln_cuda_launch_kernel(kiln_device *device, kiln_loaded_kernel *kernel,
                                    const kiln_launch_config *config, void **args,
                                    const kiln_launch_extras *extras);

#endif
