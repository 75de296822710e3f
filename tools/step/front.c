/* `front` and `types`: the steps that run a front end. */
#include "step.h"

#include "triton/triton.h"

static bool produce_ir(const job *step, const char *sets_folder, span *out) {
    const toolchain *tools = toolchain_of(step->target.vendor);
    if (step_has_ir_source(step))
        return tools->import ? tools->import(step, out) : FAIL("this target takes no IR");
    const char *depfile = file_temporary(step->output, ".d");
    bool triton = str_equal(path_extension(step->source), "py");
    return (triton ? triton_compile : tools->compile)(step, depfile, out) &&
           depfile_write(step, depfile, sets_folder);
}

static bool front(const arguments *given) {
    const char *recipe = option_value(given, "--recipe");
    job step;
    span ir = {0};
    struct timespec start;
    TRY(step_open(given, recipe, &step));
    step.types_follow = option_value(given, "--types-follow") != NULL;
    /* The IR gets the time at which compiling began, so an edit made meanwhile is not missed. */
    const char *pending = file_temporary(step.output, "");
    TRY(file_write(pending, (span){0}) && file_time(pending, &start));
    TRY(produce_ir(&step, str_format("%s/headers", path_folder(path_folder(recipe))), &ir) ||
        step_blame(&step));
    return file_write(pending, ir) && file_set_time(pending, &start) &&
           file_rename(pending, step.output);
}

static bool types(const arguments *given) {
    job step;
    signatures found = {0};
    TRY(step_open(given, option_value(given, "--recipe"), &step));
    TRY(step_declare(&step, given->operands.at[0], &found) || step_blame(&step));
    return file_write(step.output, signatures_write(found));
}

static const command_option front_options[] = {
    STEP_OPTIONS,
    {.name = "types-follow", .help = "keep what can save `kiln types` a second compile"},
    {0},
};

const command front_command = {
    .name = "front",
    .usage = STEP_USAGE,
    .summary = "Compile a source to IR, and list its headers in OUT.d",
    .options = front_options,
    .run = front,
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
    .run = types,
};
