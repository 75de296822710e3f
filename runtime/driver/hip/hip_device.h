/* The HIP runtime's functions, and the device that is current while one is called. */
#ifndef KILN_HIP_DEVICE_H
#define KILN_HIP_DEVICE_H

#include "driver.h"
#include "hip_api.h"

typedef struct {
    KILN_HIP_FUNCTIONS(KILN_IMPORT_FIELD)
    KILN_HIP_6_FUNCTIONS(KILN_IMPORT_FIELD)
    KILN_HIP_7_FUNCTIONS(KILN_IMPORT_FIELD)
    kiln_hip_error_name hipGetErrorName;
} kiln_hip_functions;

/* These are set when the driver starts. */
extern kiln_hip_functions kiln_hip;
extern kiln_dynlib kiln_hip_dynlib;
extern unsigned kiln_hip_forks_at_start;

/* Turns the runtime's result into a status, and a failure into a message that names the call. */
kiln_status kiln_hip_check(int result, const char *call);

/* Makes the device current, and returns the runtime's result. */
int kiln_hip_enter(kiln_device *device, int *out_previous);
void kiln_hip_leave(kiln_device *device, int previous);

/* Evaluates `call` with the device current, and returns its status. */
#define KILN_HIP_RETURN_ON_DEVICE(device, name, call)   \
    do {                                                \
        int previous;                                   \
        int result = kiln_hip_enter(device, &previous); \
        if (result == 0)                                \
            result = (call);                            \
        kiln_hip_leave(device, previous);               \
        return kiln_hip_check(result, name);            \
    } while (0)

/* The same for one of the runtime's functions. */
#define KILN_HIP_RETURN_CALL(device, function, ...) \
    KILN_HIP_RETURN_ON_DEVICE(device, #function, kiln_hip.function(__VA_ARGS__))

/* hip_events.c */
extern const kiln_event_driver kiln_hip_events;
extern const kiln_pool_driver kiln_hip_pool;

#endif
