/* `front` and `types`: the steps that run a front end. */
#include "step.h"

#include "depfile.h"
#include "triton/triton.h"

static bool produce_ir(const job *step, span *out) {
    const toolchain *tools = toolchain_of(step->target.vendor);
    if (step_has_ir_source(step))
        return tools->import ? tools->import(step, out) : FAIL("this target takes no IR");
    const char *depfile = file_temporary(step->output, ".d");
    bool triton = str_equal(path_extension(step->source), "py");
    strings files;
    TRY((triton ? triton_compile : tools->compile)(step, depfile, out));
    TRY(depfile_read(depfile, &files));
    if (triton)
        track_files(files);
    else
        track_headers(step->source, files, step->recipe);
    return true;
}

static bool front(const arguments *given) {
    job step;
    span ir = {0};
    TRY(step_open(given, option_value(given, "--recipe"), &step));
    step.types_follow = option_value(given, "--types-follow") != NULL;
    if (!produce_ir(&step, &ir))
        return step_blame(&step);
    return file_write(step.output, ir);
}

static bool types(const arguments *given) {
    job step;
    signatures found = {0};
    TRY(step_open(given, option_value(given, "--recipe"), &step));
    if (!step_declare(&step, given->operands.at[0], &found))
        return step_blame(&step);
    return file_write(step.output, signatures_write(found));
}

static bool run_front(const arguments *given) {
    return track_step(STEP_FRONT, given, front);
}

static bool run_types(const arguments *given) {
    return track_step(STEP_TYPES, given, types);
}

static const command_option front_options[] = {
    STEP_OPTIONS,
    {.name = "types-follow", .help = "keep what can save `kiln types` a second compile"},
    {0},
};

const command front_command = {
    .name = "front",
    .usage = STEP_USAGE,
    .summary = "Compile a source to IR",
    .options = front_options,
    .run = run_front,
};

static const command_option types_options[] = {
    STEP_OPTIONS,
    {0},
};

const command types_command = {
    .name = "types",
    .usage = STEP_USAGE " IR",
    .summary = "Learn the declared types of the kernels in a source",
    .options = types_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run_types,
};
