/* Which image runs on which device, for every pair. */
#include "target.h"
#include "unit.h"

static unsigned rank(const char *image, const char *device) {
    kiln_target a, b;
    const char *why;
    assert_true(kiln_target_parse(image, &a) && kiln_target_parse(device, &b));
    unsigned result = kiln_target_rank(&a, &b, &why);
    assert_true((result == 0) == (why != NULL));
    return result;
}

static void check_table(const char *const rows[][2], size_t count, const char *all_devices) {
    strings devices = str_split(all_devices, " ");
    for (size_t row = 0; row < count; row++) {
        strings accepted = {0};
        EACH(i, devices)
            if (rank(rows[row][0], devices.at[i]))
                PUSH(accepted, devices.at[i]);
        assert_string_equal(str_replace(str_join(accepted, " "), "sm_", ""), rows[row][1]);
    }
}

TEST(nvidia) {
    static const char *const rows[][2] = {
        {"sm_75", "75"},
        {"sm_80", "80 86 87 89"},
        {"sm_86", "86 87 89"},
        {"sm_89", "89"},
        {"sm_90", "90"},
        {"sm_90a", "90"},
        {"sm_100", "100 103"},
        {"sm_100a", "100"},
        {"sm_100f", "100 103"},
        {"sm_103f", "103"},
        {"sm_110f", "110"},
        {"sm_120", "120 121"},
        {"sm_120a", "120"},
        {"sm_120f", "120 121"},
        {"compute_86", "86 87 89 90 100 103 110 120 121"},
        {"compute_90a", "90"},
        {"compute_100f", "100 103"},
        {"compute_120", "120 121"},
        {"gfx90a", ""},
        {"host", ""},
        {"metal", ""},
    };
    check_table(rows, COUNT_OF(rows),
                "sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 sm_100 sm_103 sm_110 sm_120 sm_121");
}

TEST(amd) {
    static const char *const rows[][2] = {
        {"gfx90a", "gfx90a:sramecc+:xnack- gfx90a:sramecc-:xnack+"},
        {"gfx90a:xnack+", "gfx90a:sramecc-:xnack+"},
        {"gfx90a:sramecc-:xnack-", ""},
        {"gfx9-generic", "gfx906 gfx90c"},
        {"gfx9-4-generic", "gfx942 gfx950"},
        {"gfx10-1-generic", "gfx1010"},
        {"gfx10-3-generic", "gfx1030 gfx1036"},
        {"gfx1030", "gfx1030"},
        {"gfx11-generic", "gfx1100 gfx1151"},
        {"gfx12-generic", "gfx1201"},
        {"gfx12-5-generic", "gfx1250"},
    };
    check_table(rows, COUNT_OF(rows),
                "gfx906 gfx908 gfx90a:sramecc+:xnack- gfx90a:sramecc-:xnack+ gfx90c gfx942 gfx950 "
                "gfx1010 gfx1030 gfx1036 gfx1100 gfx1151 gfx1201 gfx1250");
}

TEST(preference) {
    /* A device, then images from best to worst. */
    static const char *const orders[] = {
        "sm_103 sm_103a sm_103f sm_103 sm_100f sm_100 compute_103a compute_100f compute_90",
        "sm_87 sm_87 compute_86 compute_75 sm_86 sm_80",
        "gfx942:xnack- gfx942:xnack- gfx942 gfx9-4-generic:xnack- gfx9-4-generic"};
    for (size_t row = 0; row < COUNT_OF(orders); row++) {
        strings names = str_split(orders[row], " ");
        for (size_t i = 2; i < names.count; i++)
            assert_in_range(rank(names.at[i], names.at[0]), 1,
                            rank(names.at[i - 1], names.at[0]) - 1);
    }
}

TEST(names) {
    kiln_target target;
    strings bad = str_split("sm_ sm_9 sm_090 sm_90b sm_9000 compute gfx gfx9 gfx90a: gfx90a:xnack "
                            "gfx90a:xnack+:xnack- gfx-generic gfx9generic gfx90a:foo+ hosts",
                            " ");
    EACH(i, bad)
        assert_false(kiln_target_parse(bad.at[i], &target));
    assert_true(kiln_target_parse("gfx90a:xnack-:sramecc+", &target));
    kiln_target_text name = kiln_target_name(&target);
    assert_string_equal(name.text, "gfx90a:sramecc+:xnack-");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nvidia), cmocka_unit_test(amd),
                                       cmocka_unit_test(preference), cmocka_unit_test(names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
