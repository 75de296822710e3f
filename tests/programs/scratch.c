/* Scratch memory on whichever device KILN_DEVICE names, with tests/programs/kernels/scratch. */
#include "demo.h"
#include "expect.h"
#include "scratch_check.h"

#include <pthread.h>

static kiln_device *device;

static void mix_with(const kiln_launch_option *option, int seed) {
    long long *out;
    kiln_launch_config config = mix_shape(NULL);
    config.options = option;
    config.option_count = option != NULL;
    OK(kiln_alloc(device, MIX_BYTES, (void **)&out));
    OK(demo_mix(device, &config, out, seed, 3));
    expect_mixed(device, out, seed, 3);
    OK(kiln_free(device, out));
}

static void *first_address(const kiln_launch_option *option, uint32_t blocks, kiln_status *status) {
    void *out, *found[2] = {0};
    kiln_launch_config config = shape(blocks, 1);
    config.options = option;
    config.option_count = option != NULL;
    OK(kiln_alloc(device, blocks * sizeof out, &out));
    *status = demo_where(device, &config, out);
    if (*status == KILN_OK) {
        OK(kiln_copy_to_host(device, found, out, sizeof found));
        EXPECT((uintptr_t)found[0] % 128 == 0 && (char *)found[1] - (char *)found[0] == 128);
    }
    OK(kiln_free(device, out));
    return found[0];
}

static void from_the_pool(void) {
    kiln_status status;
    mix_with(NULL, 7);
    void *first = first_address(NULL, 2, &status);
    EXPECT(first && first_address(NULL, 500, &status) == first);
    EXPECT(first_address(NULL, 5000, &status) != first && status == KILN_OK);
    OK(kiln_scratch_trim(device));
    mix_with(NULL, 8);
}

static void from_the_callers_buffer(void) {
    kiln_kernel *mix, *none;
    kiln_scratch own = {0};
    kiln_launch_option option = {KILN_LAUNCH_SCRATCH, {.pointer = &own}};
    kiln_status status;
    size_t alignment, nothing;
    OK(demo_kiln_kernel("mix", &mix));
    OK(demo_kiln_kernel("none", &none));
    OK(kiln_kernel_scratch(device, none, mix_shape(NULL).grid, &nothing, NULL));
    OK(kiln_kernel_scratch(device, mix, mix_shape(NULL).grid, &own.bytes, &alignment));
    EXPECT(nothing == 0 && own.bytes == (size_t)MIX_BLOCKS * (256 + 512) && alignment == 32);
    OK(kiln_alloc(device, own.bytes, &own.memory));
    mix_with(&option, 9);
    EXPECT(first_address(&option, 2, &status) == own.memory);

    own.bytes = 255;
    first_address(&option, 2, &status);
    FAILS(KILN_ERROR_ARGUMENT, "needs 256 bytes of scratch, aligned to 128", status);
    own = (kiln_scratch){.memory = (char *)own.memory + 64, .bytes = 256};
    first_address(&option, 2, &status);
    FAILS(KILN_ERROR_ARGUMENT, "aligned to 128", status);
    OK(kiln_free(device, (char *)own.memory - 64));
}

typedef struct {
    void *memory;
    size_t asked;
    int out;
} arena;

static void *take(void *context, size_t bytes, size_t alignment, void *stream) {
    arena *from = context;
    EXPECT(alignment == 128 && !stream);
    from->asked = bytes;
    from->out += from->memory != NULL;
    return from->memory;
}

static void give(void *context, void *memory, void *stream) {
    arena *to = context;
    EXPECT(memory == to->memory && !stream);
    to->out--;
}

static void from_the_callers_allocator(void) {
    arena mine = {0};
    kiln_scratch own = {.allocate = take, .release = give, .context = &mine};
    kiln_launch_option option = {KILN_LAUNCH_SCRATCH, {.pointer = &own}};
    kiln_status status;
    first_address(&option, 3, &status);
    FAILS(KILN_ERROR_MEMORY, "384 bytes", status);
    OK(kiln_alloc(device, 384, &mine.memory));
    EXPECT(first_address(&option, 3, &status) == mine.memory && mine.asked == 384 && mine.out == 0);
    OK(kiln_free(device, mine.memory));
}

static void a_grid_too_large(void) {
    kiln_launch_config config = {{INT32_MAX, 65535, 65535}, {1, 1, 1}, 0, NULL, NULL, 0};
    FAILS(KILN_ERROR_MEMORY, "overflow", demo_where(device, &config, NULL));
    config.grid = (kiln_dim3){INT32_MAX, 1024, 1};
    FAILS(KILN_ERROR_MEMORY, "bytes of scratch", demo_where(device, &config, NULL));
    mix_with(NULL, 10);
}

static void *mix_often(void *seed) {
    for (int i = 0; i < 10; i++)
        mix_with(NULL, *(int *)seed + i);
    return NULL;
}

static void from_several_threads(void) {
    pthread_t threads[4];
    int seeds[4] = {1000, 2000, 3000, 4000};
    for (int i = 0; i < 4; i++)
        EXPECT(pthread_create(&threads[i], NULL, mix_often, &seeds[i]) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(from_the_pool), SCENARIO(from_the_callers_buffer),
                                   SCENARIO(from_the_callers_allocator), SCENARIO(a_grid_too_large),
                                   SCENARIO(from_several_threads)};
    OK(kiln_device_open(NULL, &device));
    int status = RUN_SCENARIOS(all);
    kiln_device_close(device);
    return status;
}
