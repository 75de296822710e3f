// Compiles only if runtime/driver/hip/hip_api.h agrees with AMD's headers.
#include "../../runtime/addons/tune/timer_api.h"
#include "abi.h"
#include "hip/hip_api.h"

// Without C++ template overloads, each name is one function.
#define __HIP_DISABLE_CPP_FUNCTIONS__ // NOLINT(bugprone-reserved-identifier,cert-dcl*)
#include <hip/hip_runtime_api.h>

#define CHECK_SHARED(need, field, cuda, hip, parameters) \
    CHECK_FUNCTION(need, field, hip, parameters)
#define CHECK_SHARED_CONSTANT(name, cuda, hip, value) CHECK_CONSTANT(hip, value)
KILN_STREAM_FUNCTIONS(CHECK_SHARED)
KILN_TIMER_FUNCTIONS(CHECK_SHARED)
KILN_FILL_FUNCTIONS(CHECK_SHARED, void *)
KILN_STREAM_CONSTANTS(CHECK_SHARED_CONSTANT)

#if HIP_VERSION_MAJOR < 6
static_assert(sizeof(hipDeviceProp_t) == KILN_HIP_OLD_PROPERTIES_BYTES);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == KILN_HIP_OLD_ARCHITECTURE_OFFSET);
#else
static_assert(sizeof(hipDeviceProp_t) == KILN_HIP_R0600_PROPERTIES_BYTES);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == KILN_HIP_R0600_ARCHITECTURE_OFFSET);
KILN_HIP_NEWER_FUNCTIONS(CHECK_FUNCTION)
KILN_GRAPH_FUNCTIONS(CHECK_SHARED)
KILN_PAUSE_FUNCTIONS(CHECK_SHARED)
#undef hipGetDeviceProperties
hipError_t hipGetDeviceProperties(void *, int);
#endif

KILN_HIP_FUNCTIONS(CHECK_FUNCTION)
KILN_HIP_CONSTANTS(CHECK_CONSTANT)
static_assert(same_abi<decltype(hipGetErrorName), std::remove_pointer_t<kiln_hip_error_name>>);
static_assert(offsetof(hipDeviceProp_t, name) == 0);

int main() {}
