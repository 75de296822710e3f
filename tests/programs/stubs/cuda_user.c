/* Compiles a kernel with NVRTC, and runs it through the driver API. */
#include "check.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <nvrtc.h>

static const char *cu(int status) {
    const char *text = "";
    cuGetErrorString((CUresult)status, &text);
    return text;
}

static const char *rtc(int status) {
    return nvrtcGetErrorString((nvrtcResult)status);
}

static char *compile(void) {
    const char *option = "--gpu-architecture=compute_75";
    nvrtcProgram program;
    size_t size;
    CHECK(rtc, nvrtcCreateProgram(&program, TWICE_SOURCE, "twice.cu", 0, NULL, NULL));
    CHECK(rtc, nvrtcCompileProgram(program, 1, &option));
    CHECK(rtc, nvrtcGetPTXSize(program, &size));
    char *ptx = malloc(size);
    CHECK(rtc, nvrtcGetPTX(program, ptx));
    CHECK(rtc, nvrtcDestroyProgram(&program));
    return ptx;
}

int main(void) {
    int values[4] = {1, 2, 3, 4};
    char *ptx = compile();
    puts(ptx);

    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction twice;
    CUdeviceptr memory;
    void *args[] = {&memory};
    CHECK(cu, cuInit(0));
    CHECK(cu, cuDeviceGet(&device, 0));
    CHECK(cu, cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cu, cuCtxPushCurrent(context));
    CHECK(cu, cuModuleLoadData(&module, ptx));
    free(ptx);
    CHECK(cu, cuModuleGetFunction(&twice, module, "twice"));
    CHECK(cu, cuMemAlloc(&memory, sizeof values));
    CHECK(cu, cuMemcpyHtoD(memory, values, sizeof values));
    CHECK(cu, cuLaunchKernel(twice, 1, 1, 1, 4, 1, 1, 0, NULL, args, NULL));

    PFN_cuLaunchKernel_v4000 launch;
    CHECK(cu, cuGetProcAddress("cuLaunchKernel", (void **)&launch, 12000,
                               CU_GET_PROC_ADDRESS_DEFAULT, NULL));
    CHECK(cu, launch(twice, 1, 1, 1, 4, 1, 1, 0, NULL, args, NULL));
    CHECK(cu, cuCtxSynchronize());
    CHECK(cu, cuMemcpyDtoH(values, memory, sizeof values));
    printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
    return 0;
}
