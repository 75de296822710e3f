/* libfused: a flat C ABI. Its users need neither kiln's headers nor a vendor's.
 *
 * A function that returns int gives 0 on success; otherwise fused_last_error() says why. Any thread
 * may call any of them. Arrays are contiguous, and in the memory of the device. `stream` is a
 * cudaStream_t or hipStream_t, or NULL; the work is queued there, also during a graph capture. */
#ifndef FUSED_H
#define FUSED_H

#include <stdint.h>

#define FUSED_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fused_device fused_device;

/* The message of this thread's latest failure. */
FUSED_API const char *fused_last_error(void);

/* Opens "cuda:N", "hip:N" or "host" (NULL: the best there is), and loads the kernels onto it. */
FUSED_API int fused_open(const char *which, fused_device **out);
FUSED_API void fused_close(fused_device *device);

/* out = silu(gate) * up */
FUSED_API int fused_swiglu(fused_device *device, void *stream, int64_t count, const float *gate,
                           const float *up, float *out);

/* residual += x, then each row of out = residual / sqrt(mean(residual^2) + epsilon) * weight.
 * At most 2^31 - 1 rows. */
FUSED_API int fused_add_rms_norm(fused_device *device, void *stream, int64_t rows, int64_t columns,
                                 float epsilon, const float *x, const float *weight,
                                 float *residual, float *out);

#ifdef __cplusplus
}
#endif
#endif
