/* Ends what hide_nvcc.h began. */
#pragma pop_macro("__hmin_nan")
#pragma pop_macro("__hmax_nan")
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDACC__")
