// Compiles only if runtime/driver/hip/hip_api.h agrees with AMD's headers.
#include "abi.h"
#include "hip/hip_api.h"

// Without C++ template overloads, each name is one function.
#define __HIP_DISABLE_CPP_FUNCTIONS__ // NOLINT(bugprone-reserved-identifier,cert-dcl*)
#include <hip/hip_runtime_api.h>

#if HIP_VERSION_MAJOR < 6
static_assert(sizeof(hipDeviceProp_t) == KILN_HIP_OLD_PROPERTIES_BYTES);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == KILN_HIP_OLD_ARCHITECTURE_OFFSET);
#else
static_assert(sizeof(hipDeviceProp_t) == KILN_HIP_R0600_PROPERTIES_BYTES);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == KILN_HIP_R0600_ARCHITECTURE_OFFSET);
KILN_HIP_6_FUNCTIONS(CHECK_FUNCTION)
KILN_HIP_6_STREAM_FUNCTIONS(CHECK_FUNCTION)
KILN_HIP_6_CONSTANTS(CHECK_CONSTANT)
#undef hipGetDeviceProperties
hipError_t hipGetDeviceProperties(void *, int);
#endif

#if HIP_VERSION_MAJOR >= 7
KILN_HIP_7_FUNCTIONS(CHECK_FUNCTION)
static_assert(+KILN_hipLaunchAttributeCooperative == hipLaunchAttributeCooperative);
static_assert(sizeof(kiln_hip_launch) == sizeof(HIP_LAUNCH_CONFIG));
static_assert(offsetof(kiln_hip_launch, stream) == offsetof(HIP_LAUNCH_CONFIG, hStream));
static_assert(offsetof(kiln_hip_launch, attributes) == offsetof(HIP_LAUNCH_CONFIG, attrs));
static_assert(sizeof(kiln_hip_attribute) == sizeof(hipLaunchAttribute));
static_assert(offsetof(kiln_hip_attribute, value) == offsetof(hipLaunchAttribute, val));
#endif

KILN_HIP_FUNCTIONS(CHECK_FUNCTION)
KILN_HIP_STREAM_FUNCTIONS(CHECK_FUNCTION)
KILN_HIP_CONSTANTS(CHECK_CONSTANT)
static_assert(same_abi<decltype(hipGetErrorName), std::remove_pointer_t<kiln_hip_error_name>>);
static_assert(offsetof(hipDeviceProp_t, name) == 0);

int main() {}
