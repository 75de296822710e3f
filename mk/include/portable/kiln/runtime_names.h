/* The common names of CUDA's or HIP's runtime, for a machine without that vendor's headers. They
 * are declared and never defined: a file's host half only has to parse.
 *
 * Included once for each vendor, with KILN_API(name) adding the prefix `cuda` or `hip`, after the
 * stream, event and device property types have been named. */

// clang-format off
enum KILN_API(Error) {
    KILN_API(Success), KILN_API(ErrorInvalidValue), KILN_API(ErrorMemoryAllocation),
    KILN_API(ErrorInitializationError), KILN_API(ErrorInvalidConfiguration),
    KILN_API(ErrorInvalidDevicePointer), KILN_API(ErrorInsufficientDriver),
    KILN_API(ErrorInvalidDeviceFunction), KILN_API(ErrorNoDevice), KILN_API(ErrorInvalidDevice),
    KILN_API(ErrorNotReady), KILN_API(ErrorIllegalAddress), KILN_API(ErrorLaunchOutOfResources),
    KILN_API(ErrorPeerAccessAlreadyEnabled), KILN_API(ErrorAssert), KILN_API(ErrorLaunchFailure),
    KILN_API(ErrorNotSupported), KILN_API(ErrorUnknown)
};
typedef KILN_API(Error) KILN_API(Error_t);

enum KILN_API(MemcpyKind) {
    KILN_API(MemcpyHostToHost), KILN_API(MemcpyHostToDevice), KILN_API(MemcpyDeviceToHost),
    KILN_API(MemcpyDeviceToDevice), KILN_API(MemcpyDefault)
};
enum KILN_API(FuncAttribute) {
    KILN_API(FuncAttributeMaxDynamicSharedMemorySize) = 8,
    KILN_API(FuncAttributePreferredSharedMemoryCarveout) = 9
};
enum KILN_API(DeviceAttr) {
    KILN_API(DevAttrMaxThreadsPerBlock) = 1, KILN_API(DevAttrWarpSize) = 10,
    KILN_API(DevAttrMultiProcessorCount) = 16, KILN_API(DevAttrComputeCapabilityMajor) = 75,
    KILN_API(DevAttrComputeCapabilityMinor) = 76, KILN_API(DevAttrMaxSharedMemoryPerBlockOptin) = 97
};
enum { KILN_API(StreamDefault) = 0, KILN_API(StreamNonBlocking) = 1, KILN_API(EventDisableTiming) = 2 };

struct KILN_DEVICE_PROPERTIES {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin;
    int major, minor, warpSize, multiProcessorCount, regsPerBlock, l2CacheSize;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
};

#define KILN_CALL(name) KILN_API(name)(...)
const char *KILN_CALL(GetErrorString), *KILN_CALL(GetErrorName);
KILN_API(Error_t) KILN_CALL(GetLastError), KILN_CALL(PeekAtLastError), KILN_CALL(GetDevice),
    KILN_CALL(SetDevice), KILN_CALL(GetDeviceCount), KILN_CALL(GetDeviceProperties),
    KILN_CALL(DeviceGetAttribute), KILN_CALL(DeviceSynchronize), KILN_CALL(DeviceReset),
    KILN_CALL(Malloc), KILN_CALL(MallocAsync), KILN_CALL(MallocHost), KILN_CALL(MallocManaged),
    KILN_CALL(MallocPitch), KILN_CALL(HostAlloc), KILN_CALL(Free), KILN_CALL(FreeAsync),
    KILN_CALL(FreeHost), KILN_CALL(MemGetInfo), KILN_CALL(Memcpy), KILN_CALL(MemcpyAsync),
    KILN_CALL(Memcpy2D), KILN_CALL(MemcpyToSymbol), KILN_CALL(MemcpyToSymbolAsync),
    KILN_CALL(MemcpyFromSymbol), KILN_CALL(GetSymbolAddress), KILN_CALL(Memset),
    KILN_CALL(MemsetAsync), KILN_CALL(StreamCreate), KILN_CALL(StreamCreateWithFlags),
    KILN_CALL(StreamDestroy), KILN_CALL(StreamSynchronize), KILN_CALL(StreamWaitEvent),
    KILN_CALL(EventCreate), KILN_CALL(EventCreateWithFlags), KILN_CALL(EventDestroy),
    KILN_CALL(EventRecord), KILN_CALL(EventSynchronize), KILN_CALL(EventElapsedTime),
    KILN_CALL(FuncSetAttribute), KILN_CALL(LaunchKernel), KILN_CALL(LaunchCooperativeKernel),
    KILN_CALL(OccupancyMaxActiveBlocksPerMultiprocessor), KILN_CALL(OccupancyMaxPotentialBlockSize);
// clang-format on

#undef KILN_CALL
#undef KILN_API
#undef KILN_DEVICE_PROPERTIES
