#include "machine.h"

#include "table.h"
#include "toolchain.h"
#include "triton/triton.h"

#include <stdlib.h>

/* AMD's compiler is chosen for each target, so there is an old one and two current ones. */
static const struct {
    const char *label, *target;
    enum { FRONT, ASSEMBLE, TRITON } step;
    const char *command; /* its key in the recipe */
} probes[] = {
    {"NVIDIA front end", "sm_80", FRONT, "compile"},
    {"NVIDIA assembler", "sm_80", ASSEMBLE, "assemble"},
    {"AMD gfx90a", "gfx90a", FRONT, "compile"},
    {"AMD gfx942", "gfx942", FRONT, "compile"},
    {"AMD gfx1201", "gfx1201", FRONT, "compile"},
    {"host", "host", ASSEMBLE, "assemble"},
    {"Triton", "sm_80", TRITON, "compile"},
};

/* As in Make, the environment can set the tools' variables. */
static bool settings_for(const char *target, settings *out) {
    static const char *const tools[] = {"NVCC",       "PTXAS", "HIPCC",
                                        "KILN_CLANG", "CXX",   "KILN_PYTHON"};
    *out = (settings){.library = "doctor", .folder = "."};
    strings any_kernel = {0};
    strings_add(&any_kernel, STRINGS("signature", "any()"));
    PUSH(out->lists, any_kernel);
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        const char *value = getenv(tools[i]);
        strings list = {0};
        PUSH(list, tools[i]);
        strings_add(&list, process_split(value ? value : ""));
        PUSH(out->lists, list);
    }
    return settings_parse_targets(target, &out->targets);
}

static const char *version_in(records recipe) {
    strings minimum = record_values(recipe, "minimum");
    if (minimum.count < 2)
        return record_value(recipe, "identity");
    return str_format("%s %s", str_equal(minimum.at[0], "min_cuda") ? "CUDA" : "HIP",
                      text_version((uint32_t)strtoul(minimum.at[1], NULL, 10)));
}

static bool probe(size_t index, text_table *rows) {
    settings current;
    TRY(settings_for(probes[index].target, &current));
    const build_target *target = &current.targets.at[0];
    const toolchain *tools = toolchain_of(target->target.vendor);
    recipe_draft draft = recipe_begin(&current, "");
    TRY((probes[index].step == FRONT      ? tools->configure_front
         : probes[index].step == ASSEMBLE ? tools->configure_assemble
                                          : triton_configure)(&draft, target));
    records recipe = record_parse(buf_span(&draft.text));
    strings line = record_values(recipe, probes[index].command), program = {line.at, 0};
    while (program.count < line.count && *line.at[program.count] != '-')
        program.count++;
    table_row(rows,
              STRINGS(probes[index].label, process_command_line(program), version_in(recipe)));
    return true;
}

void machine_toolchains(buffer *out) {
    text_table rows = {.indent = "  ", .alignment = "lll"};
    const char *previous = "";
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        if (probe(i, &rows))
            continue;
        strings lines = str_split(fail_message(), "\n");
        table_row(&rows, STRINGS(probes[i].label, "not usable"));
        const char *cause = str_replace(fail_message(), probes[i].target, "");
        for (size_t n = 0; !str_equal(cause, previous) && n < lines.count; n++)
            table_row(&rows, STRINGS(str_format("    %s", lines.at[n])));
        previous = cause;
    }
    buf_text(out, "toolchains, which only building needs:\n");
    table_write(out, &rows);
}
