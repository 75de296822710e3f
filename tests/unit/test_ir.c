/* Properties of the rewriter, and symbols' source names. */
#include "ir.h"
#include "names.h"
#include "unit.h"

static const char *const samples[] = {"sample.ptx", "sample.ll"};

static span rewrite(span text, ir_policy policy) {
    ir_module module;
    assert_true(ir_parse("test", text, &module));
    return ir_rewrite(&module, &policy);
}

TEST(a_rewrite_keeps_the_symbols_and_a_second_changes_nothing) {
    for (int round = 0; round < 1000; round++) {
        span text = test_data(samples[round % 2]);
        ir_module before, after;
        ir_policy policy = {0};
        assert_true(ir_parse("test", text, &before));
        /* Hiding a declaration that was never exported would only take effect the second time. */
        PUSH(policy.rules, (ir_rule){.action = IR_EXPORT, .glob = "state"});
        text = rewrite(text, policy);
        for (uint32_t n = random_below(8); n; n--)
            PUSH(policy.rules,
                 (ir_rule){.action = random_below(2) ? IR_EXPORT : IR_HIDE,
                           .glob = random_below(6)
                                       ? before.symbols.at[random_below(before.symbols.count)].name
                                       : "*"});
        span once = rewrite(text, policy);
        assert_true(span_equal(rewrite(once, policy), once));
        assert_true(ir_parse("test", once, &after) && after.symbols.count == before.symbols.count);
        EACH(i, before.symbols)
            assert_string_equal(after.symbols.at[i].name, before.symbols.at[i].name);
    }
}

TEST(mutated_ir_is_refused_or_rewritten) {
    int refused = 0, accepted = 0;
    for (int round = 0; round < 20000; round++) {
        ir_module module;
        ir_policy policy = {0};
        PUSH(policy.rules, (ir_rule){.action = round % 4 < 2 ? IR_EXPORT : IR_HIDE, .glob = "*"});
        if (ir_parse("test", mutated(test_data(samples[round % 2])), &module))
            accepted +=
                ir_rewrite(&module, &policy).size && ir_stamp(&module, (kiln_hash){{0}}).size;
        else
            refused++;
        mem_release_all();
    }
    assert_true(refused > 1000 && accepted > 1000);
}

TEST(the_processor_is_found_in_a_group_or_on_the_function) {
    static const char *const texts[] = {
        "define void @k() #0 { ret void } attributes #0 = { memory(none) \"target-cpu\"=\"gfx942\" "
        "}",
        "define amdgpu_kernel void @k() \"target-cpu\"=\"gfx942\" { ret void }"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        ir_module module;
        assert_true(ir_parse("test", str_span(texts[i]), &module) && module.cpu);
        assert_string_equal(module.cpu, "gfx942");
    }
}

TEST(source_names) {
    static const char *const rows[][3] = {
        {"saxpy", "saxpy", "saxpy"},
        {"_Z5saxpyifPKfPf", "saxpy(int, float, float const*, float*)", "saxpy"},
        {"_ZN2ns2tkIfLi4EEEvPT_S1_", "ns::tk<float, 4>(float*, float)", "ns::tk"},
        {"_Z1kP15HIP_vector_typeIfLj4EE", "k(float4*)", "k"},
        {"_ZN32_GLOBAL__N__a5198786_4_t_cu_coef4anonEPi", "anon(int*)", "anon"},
        {"_Z1kN3cub17CUB_300001_SM_8004PairE", "k(cub::Pair)", "k"},
        {"_Z1kN6thrust23THRUST_300001_SM_900_NS3ptrE", "k(thrust::ptr)", "k"},
        {"_ZL3hid", "hid", "hid"},
        {"_Z", "_Z", "_Z"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(name_of_symbol(rows[i][0]).signature, rows[i][1]);
        assert_string_equal(name_of_symbol(rows[i][0]).base, rows[i][2]);
    }
}

TEST(a_symbol_too_long_to_demangle_still_has_a_stable_name) {
    buffer arguments = {0};
    for (int i = 0; i < 400; i++)
        buf_format(&arguments, "Li%dE", i);
    symbol_name a = name_of_symbol(
        str_format("_ZN7cutlass6KernelIN3cub17CUB_300001_SM_8001TE%sEEvv", arguments.data));
    symbol_name b = name_of_symbol(
        str_format("_ZN7cutlass6KernelIN3cub18CUB_300001_SM_12001TE%sEEvv", arguments.data));
    symbol_name c = name_of_symbol(str_format("_ZN7cutlass6KernelIi%sEEvv", arguments.data));
    assert_string_equal(a.base, "cutlass::Kernel");
    assert_string_equal(a.signature, b.signature);
    assert_string_not_equal(a.signature, c.signature);
    assert_in_range(strlen(name_identifier(arguments.data)), 1, 96);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rewrite_keeps_the_symbols_and_a_second_changes_nothing),
        cmocka_unit_test(mutated_ir_is_refused_or_rewritten), cmocka_unit_test(source_names),
        cmocka_unit_test(the_processor_is_found_in_a_group_or_on_the_function),
        cmocka_unit_test(a_symbol_too_long_to_demangle_still_has_a_stable_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
