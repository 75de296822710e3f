/* The model's plain C, which every processor but x86 runs, reads what its vector code wrote. */
#include "unit.h"

#include "encoders.h"

#define KILN_MODEL_PORTABLE
#define KILN_MODEL_ENCODES 0
#define KILN_MODEL_STRONG 0 /* it uses all of the vector code */
#include "model/block_decoder.h"

TEST(plain_c_decodes_what_the_encoder_wrote) {
    const char *names[] = {"cuda11.sm_80.cubin", "cuda11.sm_90.cubin", "sample.ptx", "everyday.cu"};
    block_input inputs[COUNT_OF(names)];
    kiln_block_output outputs[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        span image = test_data(names[i]);
        inputs[i] = (block_input){.bytes = (const uint8_t *)image.data, .size = image.size};
        outputs[i] = (kiln_block_output){mem_alloc(image.size + KILN_BLOCK_SLACK), image.size};
    }
    uint8_t *stored;
    size_t size;
    assert_true(encode_smallest(inputs, COUNT_OF(names), &stored, &size));
    assert_int_equal(decode_block(stored, size, outputs, COUNT_OF(names)), KILN_OK);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_memory_equal(outputs[i].bytes, inputs[i].bytes, inputs[i].size);
    free(stored);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(plain_c_decodes_what_the_encoder_wrote)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    mem_release_all();
    return failed;
}
