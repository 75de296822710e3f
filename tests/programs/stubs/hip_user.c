/* Compiles a kernel with hiprtc into the file argv[1], then starts HSA and HIP. It ends by listing
 * the files that it has mapped. */
#include "check.h"

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hsa/hsa.h>

/* ROCm 6's headers turn hipGetDeviceProperties into this. */
#ifndef hipGetDeviceProperties
hipError_t hipGetDevicePropertiesR0600(void *properties, int device);
#endif

static const char *rtc(int status) {
    return hiprtcGetErrorString((hiprtcResult)status);
}

static void compile(const char *path) {
    const char *option = "--gpu-architecture=gfx90a";
    hiprtcProgram program;
    size_t size;
    CHECK(rtc, hiprtcCreateProgram(&program, TWICE_SOURCE, "twice.cu", 0, NULL, NULL));
    CHECK(rtc, hiprtcCompileProgram(program, 1, &option));
    CHECK(rtc, hiprtcGetCodeSize(program, &size));
    char *code = malloc(size);
    CHECK(rtc, hiprtcGetCode(program, code));
    CHECK(rtc, hiprtcDestroyProgram(&program));
    FILE *file = fopen(path, "wb");
    fwrite(code, 1, size, file);
    fclose(file);
    free(code);
}

int main(int argc, char **argv) {
    if (argc > 1)
        compile(argv[1]);
    printf("hsa_init %#x\n", hsa_init());
    printf("hsa_shut_down %#x\n", hsa_shut_down());

    _Alignas(16) char properties[1472];
    hipModule_t module;
    int count = -1;
    hipError_t status = hipGetDeviceCount(&count);
    printf("count %d %s: %s\n", count, hipGetErrorName(status), hipGetErrorString(status));
    printf("load %d\n", hipModuleLoad(&module, "absent.hsaco"));
    printf("R0600 %d\n", hipGetDevicePropertiesR0600((void *)properties, 0));

    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4096]; fgets(line, sizeof line, maps);)
        fputs(line, stdout);
    fclose(maps);
    return 0;
}
