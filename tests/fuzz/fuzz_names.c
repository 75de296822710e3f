/* Short text: target names, lists of them, config, symbols and command lines. A line is one input.
 */
#include "fuzz.h"
#include "process.h"
#include "settings.h"
#include "targets.h"

static void try_target(const char *text, const char *other) {
    kiln_target target, again, device;
    const char *why;
    if (!kiln_target_parse(text, &target))
        return;
    kiln_target_text name = kiln_target_name(&target);
    HOLDS(kiln_target_parse(name.text, &again));
    HOLDS(str_equal(kiln_target_name(&again).text, name.text));
    kiln_target_generic(&target);
    if (kiln_target_parse(other, &device)) {
        unsigned rank = kiln_target_rank(&target, &device, &why);
        HOLDS((rank == 0) == (why != NULL));
    }
}

static void try_symbol(const char *text) {
    symbol_name name = name_of_symbol(text);
    HOLDS(name_matches(text, text, &name));
    for (const char *c = name_identifier(name.signature); *c; c++)
        HOLDS(is_word_char(*c));
}

void fuzz_one(span input) {
    strings lines = str_split(input.data, "\n");
    EACH(i, lines) {
        strings config = {0};
        try_target(lines.at[i], lines.at[0]);
        try_symbol(lines.at[i]);

        settings_parse_config(lines.at[i], &config);
        process_split(lines.at[i]);
    }
    /* Refusing a list is slow, as it looks for a suggestion, so only some inputs are taken as one.
     */
    if (*input.data == ' ')
        settings_parse_targets(input.data, &(build_targets){0});
    buffer text = {0};
    record_write(&text, "key", lines);
    HOLDS(str_equal(str_join(record_values(record_parse(buf_span(&text)), "key"), "\n"),
                    str_join(lines, "\n")));
}
