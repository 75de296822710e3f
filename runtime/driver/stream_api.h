/* Events and graph capture, which CUDA and HIP spell differently and otherwise share.
 * tests/doubles/abi_*.cpp hold each line against both vendors' headers. */
#ifndef KILN_STREAM_API_H
#define KILN_STREAM_API_H

/* X(name, CUDA's, HIP's, value) */
#define KILN_STREAM_CONSTANTS(X)                                                            \
    X(KILN_EVENT_UNTIMED, CU_EVENT_DISABLE_TIMING, hipEventDisableTiming, 2)                \
    X(KILN_CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed, 2) \
    X(KILN_CAPTURE_ACTIVE, CU_STREAM_CAPTURE_STATUS_ACTIVE, hipStreamCaptureStatusActive, 1)

#define KILN_STREAM_ENUMERATOR(name, cuda, hip, value) name = (value),
enum { KILN_STREAM_CONSTANTS(KILN_STREAM_ENUMERATOR) };

/* X(required "!" or optional "?", field, CUDA's symbol, HIP's, parameters) */
#define KILN_STREAM_FUNCTIONS(X)                                                                \
    X("!", create_event, cuEventCreate, hipEventCreateWithFlags, (void **, unsigned))           \
    X("!", destroy_event, cuEventDestroy_v2, hipEventDestroy, (void *))                         \
    X("!", record, cuEventRecord, hipEventRecord, (void *, void *))                             \
    X("!", query, cuEventQuery, hipEventQuery, (void *))                                        \
    X("!", finish, cuEventSynchronize, hipEventSynchronize, (void *))                           \
    X("!", wait, cuStreamWaitEvent, hipStreamWaitEvent, (void *, void *, unsigned))             \
    X("?", capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, \
      (int *))                                                                                  \
    X("!", capture, cuStreamGetCaptureInfo_v2, hipStreamGetCaptureInfo_v2,                      \
      (void *, int *, kiln_capture_id *, void **, void *const **, size_t *))

/* Not in ROCm 5.2. */
#define KILN_GRAPH_FUNCTIONS(X)                                              \
    X("?", create_object, cuUserObjectCreate, hipUserObjectCreate,           \
      (void **, void *, void (*)(void *), unsigned, unsigned))               \
    X("?", retain_object, cuGraphRetainUserObject, hipGraphRetainUserObject, \
      (void *, void *, unsigned, unsigned))

/* The two that go with those: no synchronization for the destructor, and a reference is moved. */
enum { KILN_OBJECT_NO_SYNC = 1, KILN_OBJECT_MOVE = 1 };

/* Each vendor has its own name for these 64 bits. */
#ifndef KILN_CAPTURE_ID
#define KILN_CAPTURE_ID unsigned long long
#endif
typedef KILN_CAPTURE_ID kiln_capture_id;

#define KILN_STREAM_FIELD(need, field, cuda, hip, parameters) \
    KILN_DYNLIB_FIELD(need, field, cuda, parameters)
#define KILN_STREAM_CUDA_NAME(need, field, cuda, hip, parameters) need #cuda "\0"
#define KILN_STREAM_HIP_NAME(need, field, cuda, hip, parameters) need #hip "\0"

#endif
