// Compiles only if interop's declarations agree with the header that CUDA, HIP or VULKAN names.
#include "../../doubles/abi.h"
#include "kiln_interop.h"
#include "vendor_api.h"
#include "vulkan_api.h"

#include <cstddef>

// NOLINTBEGIN(bugprone-sizeof-expression): some of the fields are pointers
#define SAME_SIZE(ours, theirs) static_assert(sizeof(ours) == sizeof(theirs), #theirs)
#define SAME_FIELD(ours, field, theirs, their_field)                        \
    static_assert(offsetof(ours, field) == offsetof(theirs, their_field) && \
                      sizeof(ours().field) == sizeof(theirs().their_field), \
                  #their_field)
#define SAME_NUMBER(ours, theirs) static_assert(int(ours) == int(theirs), #theirs)

#if defined(CUDA)
#include <cuda.h>

// kiln holds device addresses as pointers.
template <> struct Reduced<CUdeviceptr> { using type = void *; };
template <> struct Reduced<const kiln_external_mipmap *> { using type = void *; };
template <> struct Reduced<const CUexternalSemaphore> { using type = void *const; };
// NOLINTNEXTLINE(bugprone-macro-parentheses): `parameters` is part of a type
#define CHECK_CALL(field, cuda, hip, parameters) CHECK_FUNCTION(, cuda, parameters)
KILN_MEMORY_CALLS(CHECK_CALL)
KILN_IMAGE_CALLS(CHECK_CALL)
KILN_SEMAPHORE_CALLS(CHECK_CALL)

using Memory = CUDA_EXTERNAL_MEMORY_HANDLE_DESC;
using Buffer = CUDA_EXTERNAL_MEMORY_BUFFER_DESC;
using Semaphore = CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC;
using Wait = CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS;
using Signal = CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS;
using Mipmap = CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC;
using Resource = CUDA_RESOURCE_DESC;
SAME_FIELD(kiln_external_operation, key, Wait, params.keyedMutex.key);
SAME_FIELD(kiln_external_operation, key, Signal, params.keyedMutex.key);
SAME_FIELD(kiln_external_operation, timeout_ms, Wait, params.keyedMutex.timeoutMs);
SAME_SIZE(kiln_cuda_mipmap, Mipmap);
SAME_FIELD(kiln_cuda_mipmap, array.flags, Mipmap, arrayDesc.Flags);
SAME_FIELD(kiln_cuda_mipmap, levels, Mipmap, numLevels);
SAME_FIELD(kiln_array_resource, array, Resource, res.array.hArray);
SAME_NUMBER(KILN_ARRAY_SURFACE, CUDA_ARRAY3D_SURFACE_LDST);
SAME_NUMBER(KILN_ARRAY_COLOR_ATTACHMENT, CUDA_ARRAY3D_COLOR_ATTACHMENT);
SAME_NUMBER(KILN_CU_TIMELINE_SEMAPHORES, CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED);
#define MEMORY(ours, theirs) \
    SAME_NUMBER(KILN_MEMORY_##ours, CU_EXTERNAL_MEMORY_HANDLE_TYPE_##theirs)
MEMORY(OPAQUE_FD, OPAQUE_FD);
MEMORY(OPAQUE_NT, OPAQUE_WIN32);
MEMORY(OPAQUE_KMT, OPAQUE_WIN32_KMT);
MEMORY(D3D12_HEAP, D3D12_HEAP);
MEMORY(D3D12_RESOURCE, D3D12_RESOURCE);
MEMORY(D3D11_NT, D3D11_RESOURCE);
MEMORY(D3D11_KMT, D3D11_RESOURCE_KMT);
#define SEMAPHORE(ours, theirs) \
    SAME_NUMBER(KILN_SEMAPHORE_##ours, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_##theirs)
SEMAPHORE(OPAQUE_FD, OPAQUE_FD);
SEMAPHORE(OPAQUE_NT, OPAQUE_WIN32);
SEMAPHORE(OPAQUE_KMT, OPAQUE_WIN32_KMT);
SEMAPHORE(D3D12_FENCE, D3D12_FENCE);
SEMAPHORE(D3D11_FENCE, D3D11_FENCE);
SEMAPHORE(KEYED_MUTEX_NT, D3D11_KEYED_MUTEX);
SEMAPHORE(KEYED_MUTEX_KMT, D3D11_KEYED_MUTEX_KMT);
SEMAPHORE(TIMELINE_FD, TIMELINE_SEMAPHORE_FD);
SEMAPHORE(TIMELINE_NT, TIMELINE_SEMAPHORE_WIN32);

#elif defined(HIP)
#define __HIP_DISABLE_CPP_FUNCTIONS__ // NOLINT(bugprone-reserved-identifier,cert-dcl*)
#include <hip/hip_runtime_api.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): `parameters` is part of a type
#define CHECK_CALL(field, cuda, hip, parameters) CHECK_FUNCTION(, hip, parameters)
KILN_MEMORY_CALLS(CHECK_CALL)
KILN_SEMAPHORE_CALLS(CHECK_CALL)

using Memory = hipExternalMemoryHandleDesc;
using Buffer = hipExternalMemoryBufferDesc;
using Semaphore = hipExternalSemaphoreHandleDesc;
using Wait = hipExternalSemaphoreWaitParams;
using Signal = hipExternalSemaphoreSignalParams;
using Resource = hipResourceDesc;
SAME_FIELD(kiln_array_resource, array, Resource, res.array.array);
SAME_NUMBER(KILN_ARRAY_SURFACE, hipArraySurfaceLoadStore);
SAME_NUMBER(KILN_CHANNEL_SIGNED, hipChannelFormatKindSigned);
SAME_NUMBER(KILN_CHANNEL_UNSIGNED, hipChannelFormatKindUnsigned);
SAME_NUMBER(KILN_CHANNEL_FLOAT, hipChannelFormatKindFloat);
SAME_NUMBER(KILN_MEMORY_D3D11_KMT, hipExternalMemoryHandleTypeD3D11ResourceKmt);
SAME_NUMBER(KILN_SEMAPHORE_D3D12_FENCE, hipExternalSemaphoreHandleTypeD3D12Fence);
#endif

#if defined(CUDA) || defined(HIP)
SAME_FIELD(kiln_external_memory, handle, Memory, handle);
SAME_FIELD(kiln_external_memory, size, Memory, size);
SAME_FIELD(kiln_external_memory, flags, Memory, flags);
SAME_FIELD(kiln_external_buffer, size, Buffer, size);
SAME_FIELD(kiln_external_semaphore, handle, Semaphore, handle);
SAME_FIELD(kiln_external_operation, value, Wait, params.fence.value);
SAME_FIELD(kiln_external_operation, value, Signal, params.fence.value);
// The driver reads, and wants zeros in, all of its own struct.
static_assert(sizeof(kiln_external_memory) >= sizeof(Memory) &&
              sizeof(kiln_external_buffer) >= sizeof(Buffer));
static_assert(sizeof(kiln_external_semaphore) >= sizeof(Semaphore) &&
              sizeof(kiln_array_resource) >= sizeof(Resource));
static_assert(sizeof(kiln_external_operation) >= sizeof(Wait));
static_assert(sizeof(kiln_external_operation) >= sizeof(Signal));

#else
#include <vulkan/vulkan.h>

KILN_VULKAN_CONSTANTS(CHECK_CONSTANT)
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a type
#define CHECK_CALL(field, symbol, result, parameters) \
    static_assert(same_abi<decltype(symbol), result parameters>, #symbol);
KILN_VULKAN_FUNCTIONS(CHECK_CALL)
static_assert(
    std::is_same_v<decltype(kiln_vulkan::get_instance_proc_addr), PFN_vkGetInstanceProcAddr>);
SAME_NUMBER(KILN_VULKAN_HANDLE_TYPE, VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT);
SAME_NUMBER(KILN_VULKAN_HANDLE_TYPE, VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT);
SAME_SIZE(kiln_vk_properties, VkPhysicalDeviceProperties2);
SAME_SIZE(kiln_vk_extension, VkExtensionProperties);
SAME_SIZE(kiln_vk_image_answer, VkImageFormatProperties2);
SAME_SIZE(kiln_vk_memory_answer, VkExternalBufferProperties);
SAME_SIZE(kiln_vk_memory_answer, VkExternalImageFormatProperties);
SAME_SIZE(kiln_vk_semaphore_type, VkSemaphoreTypeCreateInfo);
SAME_FIELD(kiln_vk_ids, uuid, VkPhysicalDeviceIDProperties, deviceUUID);
SAME_FIELD(kiln_vk_ids, luid, VkPhysicalDeviceIDProperties, deviceLUID);
SAME_FIELD(kiln_vk_ids, luid_valid, VkPhysicalDeviceIDProperties, deviceLUIDValid);
SAME_FIELD(kiln_vk_buffer_question, usage, VkPhysicalDeviceExternalBufferInfo, usage);
SAME_FIELD(kiln_vk_buffer_question, handle_type, VkPhysicalDeviceExternalBufferInfo, handleType);
SAME_FIELD(kiln_vk_image_question, tiling, VkPhysicalDeviceImageFormatInfo2, tiling);
SAME_FIELD(kiln_vk_image_question, usage, VkPhysicalDeviceImageFormatInfo2, usage);
SAME_FIELD(kiln_vk_handle_question, handle_type, VkPhysicalDeviceExternalSemaphoreInfo, handleType);
SAME_FIELD(kiln_vk_memory_answer, features, VkExternalBufferProperties,
           externalMemoryProperties.externalMemoryFeatures);
SAME_FIELD(kiln_vk_semaphore_answer, features, VkExternalSemaphoreProperties,
           externalSemaphoreFeatures);
SAME_FIELD(kiln_vk_export, handle_type, VkMemoryGetFdInfoKHR, handleType);
SAME_FIELD(kiln_vk_export, handle_type, VkSemaphoreGetFdInfoKHR, handleType);
#endif
// NOLINTEND(bugprone-sizeof-expression)
