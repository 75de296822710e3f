// Puts numbers to the next PE with both forms of the kernel, checks them, and times the two.
// It runs as one PE by itself, or as several under a PMI launcher.
#include "ring.h"

#include <cuda.h>
#include <cuda_runtime.h>
#include <nvshmem_host.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace {

constexpr size_t blocks = 1024, per_block = 4096, total = blocks * per_block;

void require(bool ok, const char *what) {
    if (!ok) {
        std::fprintf(stderr, "ring: %s failed: %s\n", what, kiln_last_error());
        std::exit(1);
    }
}

bool has_state(const kiln_module_info *module) {
    void *address = nullptr;
    return kiln_module_global(module, "nvshmemi_device_state_d", &address, nullptr) == KILN_OK;
}

kiln_status loaded(void *, const kiln_module_info *module) {
    if (!has_state(module))
        return KILN_OK;
    std::printf("initialising module %s\n", module->name);
    return nvshmemx_culibrary_init(static_cast<CUlibrary>(module->native)) ? KILN_ERROR_DRIVER
                                                                           : KILN_OK;
}

void unloading(void *, const kiln_module_info *module) {
    if (has_state(module) &&
        nvshmemx_culibrary_finalize(static_cast<CUlibrary>(module->native)) == 0)
        std::printf("finalised module %s\n", module->name);
}

using launcher = kiln_status (*)(kiln_device *, const kiln_launch_config *, int *, const int *,
                                 size_t);

void run(kiln_device *device, const char *name, launcher put, int *to, const int *from) {
    kiln_launch_config config = {{blocks, 1, 1}, {256, 1, 1}, 0, nullptr, nullptr, 0};
    std::vector<int> found(total);
    require(cudaMemset(to, 0, total * sizeof(int)) == cudaSuccess && !kiln_sync(device, nullptr),
            "clearing");
    nvshmem_barrier_all();
    require(!put(device, &config, to, from, per_block) && !kiln_sync(device, nullptr), name);
    nvshmem_barrier_all();
    require(!kiln_copy_to_host(device, found.data(), to, total * sizeof(int)), "copying back");
    for (size_t i = 0; i < total; i++)
        require(found[i] == static_cast<int>(i) + 1, "the check");

    constexpr int batch = 20;
    cudaEvent_t start = nullptr, end = nullptr;
    std::vector<float> times(21);
    require(!cudaEventCreate(&start) && !cudaEventCreate(&end), "making events");
    for (float &time : times) {
        cudaEventRecord(start);
        for (int i = 0; i < batch; i++)
            require(!put(device, &config, to, from, per_block), name);
        require(!cudaEventRecord(end) && !cudaEventSynchronize(end) &&
                    !cudaEventElapsedTime(&time, start, end),
                "timing");
    }
    std::sort(times.begin(), times.end());
    std::printf("%s ok %.2f us\n", name, times[times.size() / 2] * 1000 / batch);
}

} // namespace

int main() {
    kiln_device *device = nullptr;
    kiln_pack *pack = nullptr;
    kiln_module_hooks hooks = {loaded, unloading, nullptr};
    require(!ring_check() && !ring_kiln_pack(&pack) && !kiln_pack_set_hooks(pack, &hooks),
            "the startup check");
    require(!kiln_device_open("cuda:0", &device) && !cudaSetDevice(0) && !cudaFree(nullptr),
            "opening the device");
    require(nvshmemx_hostlib_init_attr(0, nullptr) == 0, "starting NVSHMEM");

    std::vector<int> numbers(total);
    std::iota(numbers.begin(), numbers.end(), 1);
    auto *from = static_cast<int *>(nvshmem_malloc(total * sizeof(int)));
    auto *to = static_cast<int *>(nvshmem_malloc(total * sizeof(int)));
    require(from && to && !kiln_copy_to_device(device, from, numbers.data(), total * sizeof(int)),
            "allocating");
    run(device, "put_linked", ring_put_linked, to, from);
    run(device, "put_whole", ring_put_whole, to, from);

    nvshmem_free(to);
    nvshmem_free(from);
    ring_kiln_unload(); // first: NVSHMEM must still be there to forget the modules
    nvshmemx_hostlib_finalize();
    kiln_device_close(device);
}
