/* Runs tests/programs/kernels on the default device through the generated launchers. */
#include "shared_types.h"

#include "demo.h"
#include "stream_check.h"

#include <pthread.h>

enum { WORDS = 25600 }; /* 100 KB */

static kiln_device *device;
static kiln_launch_config one;
static double *out;
static int words[WORDS];

static void *upload(const void *from, size_t bytes) {
    void *memory;
    OK(kiln_alloc(device, bytes, &memory));
    OK(kiln_copy_to_device(device, memory, from, bytes));
    return memory;
}

static void take(void *to, void *memory, size_t bytes) {
    OK(kiln_copy_to_host(device, to, memory, bytes));
    OK(kiln_free(device, memory));
}

static double result(kiln_status launched) {
    double value;
    OK(launched);
    OK(kiln_copy_to_host(device, &value, out, sizeof value));
    return value;
}

static void scalar_parameters(void) {
    double got[7];
    const double given[] = {'a', 1, 65535, -5e12, 0.25, 4294967296.0, -7};
    OK(demo_scalars(device, &one, out, 'a', true, 65535, -5000000000000, 0.25F, (size_t)1 << 32,
                    -7));
    OK(kiln_copy_to_host(device, got, out, sizeof got));
    for (int i = 0; i < 7; i++)
        EXPECT(got[i] == given[i]);
}

static void kernel_names(void) {
    float *values = upload(&(float){10}, sizeof(float));
    EXPECT(result(demo_overloaded_double_ptr_int(device, &one, out, 10)) == 11);
    EXPECT(result(demo_overloaded_double_ptr_float_const_ptr(device, &one, out, values)) == 12);
    EXPECT(result(demo_check_kernel(device, &one, out)) == 3);
    EXPECT(result(demo_file_local(device, &one, out)) == 4);
    EXPECT(result(demo_anonymous(device, &one, out)) == 5);
    EXPECT(result(demo_outer_inner_nested(device, &one, out, demo_outer_inner_Mode_Doubled,
                                          (demo_outer_inner_Pair_short){7, 3})) == 8);
    EXPECT(result(demo_scaled_float_4(device, &one, out, 1.5F)) == 6);
    EXPECT(result(demo_scaled_int_m2(device, &one, out, 21)) == -42);
    EXPECT(result(demo_summed_int_float(device, &one, out, 1, 0.5F)) == 1.5);
    OK(kiln_free(device, values));
}

static void lookup_by_name(void) {
    kiln_kernel *kernel, *same;
    float value = 2;
    OK(demo_kiln_kernel("scaled<float, 4>", &kernel));
    OK(demo_kiln_kernel("_Z6scaledIfLi4EEvPdT_", &same));
    EXPECT(kernel == same);
    EXPECT(result(kiln_launch(device, kernel, &one, (void *[]){&out, &value})) == 8);
    FAILS(KILN_ERROR_NOT_FOUND, "more than one", demo_kiln_kernel("overloaded", &kernel));
    OK(demo_kiln_kernel("overloaded(double*, int)", &kernel));
    FAILS(KILN_ERROR_NOT_FOUND, "has no kernel named 'nope'", demo_kiln_kernel("nope", &kernel));
}

static void structs_by_value(void) {
    int *extra = upload((int[]){1000, 9}, 2 * sizeof(int));
    Recipe recipe = {{3, 0.5}, {{0, 0, 0}, {0, 0, 40}}, extra};
    EXPECT(result(demo_by_value(device, &one, out, recipe, ROUND_DOWN)) == 1022);
    EXPECT(
        result(demo_layouts(device, &one, out, 1, (demo_Aligned){'a', 20}, (demo_Packed){'p', 300},
                            (demo_Empty){{0}}, (demo_Derived){4000, {.real = 0.5F}})) == 4321.5);
    demo_Flags flags = {{5 | 17 << 3}};
    EXPECT(result(demo_bit_fields(device, &one, out, flags)) == 517);
    demo_half one_and_a_half = {0x3e00};
    EXPECT(result(demo_vectors(device, &one, out, (demo_float4){100, 0, 0, 20}, one_and_a_half,
                               (const demo_int2 *)extra)) == 130.5);
    OK(kiln_free(device, extra));
}

static void parameter_blocks_to_the_limit(void) {
    static const demo_Bulk_1022 small = {{1, [1021] = 10}};
    static const demo_Bulk_1023 medium = {{2, [1022] = 20}};
    static const demo_Bulk_8189 large = {{3, [8188] = 30}};
    EXPECT(result(demo_bulk_1022(device, &one, out, small)) == 11);
    EXPECT(result(demo_bulk_1023(device, &one, out, medium)) == 22);
    EXPECT(result(demo_bulk_8189(device, &one, out, large)) == 33);
}

static void globals_by_name(void) {
    void *table, *scale, *tally;
    size_t bytes;
    int count;
    EXPECT(result(demo_use_globals(device, &one, out)) == 3);
    OK(demo_kiln_global(device, "table", &table, &bytes));
    EXPECT(bytes == 4 * sizeof(int));
    OK(demo_kiln_global(device, "stats::scale", &scale, NULL));
    OK(demo_kiln_global(device, "tally", &tally, NULL));
    OK(kiln_copy_to_device(device, table, (int[]){0, 0, 0, 50}, bytes));
    OK(kiln_copy_to_device(device, scale, &(float){2}, sizeof(float)));
    EXPECT(result(demo_use_globals(device, &one, out)) == 102);
    OK(kiln_copy_to_host(device, &count, tally, sizeof count));
    EXPECT(count == 2);
    demo_kiln_unload();
    EXPECT(result(demo_use_globals(device, &one, out)) == 3);
}

static void three_dimensions(void) {
    kiln_launch_config config = {.grid = {2, 3, 4}, .block = {5, 3, 2}};
    int *data = upload(words, sizeof words);
    OK(demo_positions(device, &config, data));
    take(words, data, sizeof words);
    for (int i = 0; i < 24 * 30; i++)
        EXPECT(words[i] == i / 30 * 1000 + i % 30);
}

static void warp_functions(void) {
    kiln_launch_config config = shape(1, 64);
    int *data = upload(words, sizeof words);
    OK(demo_warp_functions(device, &config, data));
    take(words, data, sizeof words);
    for (int t = 0; t < 64; t++) {
        const int wanted[] = {t / 8 * 8 + 5,
                              t % 32 < 3 ? t : t - 3,
                              t % 16 < 14 ? t + 2 : t,
                              t ^ 9,
                              t < 32 ? 0x49249249 : (int)0x92492492,
                              t < 32 ? 2 : 1,
                              16,
                              t % 32 < 16 ? t / 32 * 32 : -(t | 31)};
        EXPECT(memcmp(&words[(size_t)t * 8], wanted, sizeof wanted) == 0);
    }
}

static void atomics(void) {
    kiln_launch_config config = shape(13, 96);
    int counts[6] = {0}, *data = upload(counts, sizeof counts);
    const int wanted[] = {1248, 1247, -1247, 0xfffff, 48, 2496};
    float sum = 0, *total = upload(&sum, sizeof sum);
    OK(demo_atomics(device, &config, data, total));
    take(counts, data, sizeof counts);
    take(&sum, total, sizeof sum);
    EXPECT(memcmp(counts, wanted, sizeof wanted) == 0 && sum == 624);
}

static void *reverse_often(void *context) {
    int count = *(int *)context, ends[2];
    kiln_launch_config config = shape(1, 64);
    config.shared_bytes = (uint32_t)count * sizeof(int);
    int *data = upload(words, config.shared_bytes);
    for (int i = 0; i < 21; i++)
        OK(demo_reverse(device, &config, data, count));
    OK(kiln_copy_to_host(device, &ends[1], data + count - 1, sizeof(int)));
    take(&ends[0], data, sizeof(int));
    EXPECT(ends[0] == count - 1 && ends[1] == 0);
    return NULL;
}

static void small_and_large_shared_memory_from_two_threads(void) {
    pthread_t threads[2];
    int counts[] = {1, WORDS};
    for (int i = 0; i < WORDS; i++)
        words[i] = i;
    for (int i = 0; i < 2; i++)
        EXPECT(pthread_create(&threads[i], NULL, reverse_often, &counts[i]) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void zeros_in_a_launch(void) {
    kiln_launch_config no_grid = shape(0, 1), no_block = shape(1, 0);
    EXPECT(result(demo_file_local(device, &one, out)) == 4);
    EXPECT(result(demo_anonymous(device, &no_grid, out)) == 4);
    FAILS(KILN_ERROR_ARGUMENT, "kernel 'anonymous'", demo_anonymous(device, &no_block, out));
    FAILS(KILN_ERROR_ARGUMENT, "NULL", demo_anonymous(device, NULL, out));
}

static void streams_and_events(void) {
    kiln_launch_config config = one;
    double value = 0;
    check_streams(device);
    OK(kiln_stream_create(device, &config.stream));
    OK(demo_file_local(device, &config, out));
    OK(kiln_copy_to_host_async(device, &value, out, sizeof value, config.stream));
    OK(kiln_sync(device, config.stream));
    OK(kiln_stream_destroy(device, config.stream));
    EXPECT(value == 4);
}

static void fingerprints_on_the_device(void) {
    OK(demo_kiln_check_device(device));
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(scalar_parameters),
                                   SCENARIO(kernel_names),
                                   SCENARIO(lookup_by_name),
                                   SCENARIO(structs_by_value),
                                   SCENARIO(parameter_blocks_to_the_limit),
                                   SCENARIO(globals_by_name),
                                   SCENARIO(three_dimensions),
                                   SCENARIO(warp_functions),
                                   SCENARIO(atomics),
                                   SCENARIO(small_and_large_shared_memory_from_two_threads),
                                   SCENARIO(zeros_in_a_launch),
                                   SCENARIO(streams_and_events),
                                   SCENARIO(fingerprints_on_the_device)};
    OK(demo_check());
    OK(kiln_device_open(NULL, &device));
    one = shape(1, 1);
    out = upload(words, 7 * sizeof *out);
    int status = RUN_SCENARIOS(all);
    OK(kiln_free(device, out));
    demo_kiln_unload();
    kiln_device_close(device);
    return status;
}
