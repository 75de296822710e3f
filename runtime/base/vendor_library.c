#include "vendor_library.h"

const kiln_vendor_library kiln_cuda_library = {
    .variable = "KILN_CUDA_LIBRARY",
    .witness = "cuInit",
#ifdef _WIN32
    .stem = "nvcuda",
    .files = "nvcuda.dll\0",
#elif defined(__APPLE__)
    .stem = "CUDA",
    .files = "",
#else
    .stem = "libcuda",
    .files = "libcuda.so.1\0",
#endif
};

const kiln_vendor_library kiln_hip_library = {
    .variable = "KILN_HIP_LIBRARY",
    .witness = "hipGetDeviceCount",
#ifdef _WIN32
    .stem = "amdhip64",
    .files = "amdhip64_7.dll\0amdhip64_6.dll\0amdhip64.dll\0",
#elif defined(__APPLE__)
    .stem = "HIP",
    .files = "",
#else
    .stem = "libamdhip64",
    .files = "libamdhip64.so.7\0libamdhip64.so.6\0libamdhip64.so.5\0libamdhip64.so\0"
             "/opt/rocm/lib/libamdhip64.so\0",
#endif
};

#if defined(__APPLE__) || defined(KILN_HAVE_METAL)
const kiln_vendor_library kiln_metal_library = {
    .variable = "KILN_METAL_LIBRARY",
    .witness = "MTLCopyAllDevices",
    .stem = "Metal",
    .files = "/System/Library/Frameworks/Metal.framework/Metal\0",
};
#endif

/* Only the stubs open the rest, and so only on Linux. */

const kiln_vendor_library kiln_nvrtc_library = {
    .variable = "KILN_NVRTC_LIBRARY",
    .witness = "nvrtcCreateProgram",
    .stem = "libnvrtc",
    .files = "libnvrtc.so.13\0libnvrtc.so.12\0libnvrtc.so.11.2\0libnvrtc.so\0"
             "/usr/local/cuda/lib64/libnvrtc.so\0",
};

/* In ROCm 5, hiprtc is part of the HIP runtime. */
const kiln_vendor_library kiln_hiprtc_library = {
    .variable = "KILN_HIPRTC_LIBRARY",
    .witness = "hiprtcCreateProgram",
    .stem = "libhiprtc",
    .files = "libhiprtc.so.7\0libhiprtc.so.6\0libhiprtc.so.5\0libhiprtc.so\0"
             "/opt/rocm/lib/libhiprtc.so\0libamdhip64.so.5\0",
    .leader = &kiln_hip_library,
};

const kiln_vendor_library kiln_hsa_library = {
    .variable = "KILN_HSA_LIBRARY",
    .witness = "hsa_init",
    .stem = "libhsa-runtime64",
    .files = "libhsa-runtime64.so.1\0libhsa-runtime64.so\0/opt/rocm/lib/libhsa-runtime64.so.1\0",
    .leader = &kiln_hip_library,
};
