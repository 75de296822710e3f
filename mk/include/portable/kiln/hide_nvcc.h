/* Until restore_nvcc.h, the toolkit's headers see a plain C++ compiler, and offer their CPU code.
 */
#pragma push_macro("__CUDACC__")
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDACC__
#undef __CUDA_ARCH__

/* Sources define these themselves for an old __CUDA_ARCH__, or none. kiln's give way to them, and
 * the vendors' would clash. */
#pragma push_macro("__hmax_nan")
#pragma push_macro("__hmin_nan")
#define __hmax_nan kiln_vendor_hmax_nan
#define __hmin_nan kiln_vendor_hmin_nan
