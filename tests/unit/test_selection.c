/* The loader's rule, for every pair of image and device in tests/data/selection.txt. */
#include "map.h"
#include "target.h"
#include "unit.h"

static kiln_target parse(const char *word) {
    kiln_target target;
    assert_true(kiln_target_parse(is_digit(*word) ? str_format("sm_%s", word) : word, &target));
    return target;
}

TEST(every_image_runs_on_its_devices_and_on_no_other) {
    strings lines = str_split(test_data("selection.txt").data, "\n"), images = {0}, devices = {0};
    map runs = {0};
    EACH(n, lines) {
        const char *arrow = strstr(lines.at[n], " ->");
        if (*lines.at[n] == '#')
            continue;
        strings left = str_split(str_slice(lines.at[n], arrow), " "),
                right = str_split(arrow + 3, " ");
        strings_add(&images, left);
        EACH(d, right) {
            if (!strings_have(devices, right.at[d]))
                PUSH(devices, right.at[d]);
            EACH(i, left)
                map_tally(&runs, str_format("%s on %s", left.at[i], right.at[d]));
        }
    }
    assert_true(images.count > 100 && devices.count > 50);
    EACH(i, images) {
        EACH(d, devices) {
            kiln_target image = parse(images.at[i]), device = parse(devices.at[d]);
            const char *why, *pair = str_format("%s on %s", images.at[i], devices.at[d]);
            if (!kiln_target_rank(&image, &device, &why) != !map_count(&runs, pair))
                fail_msg("%s: %s", pair, why ? why : "accepted");
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_image_runs_on_its_devices_and_on_no_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
