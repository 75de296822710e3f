#include "triton.h"

/* Those that change what Triton compiles. */
static const char variables[] =
    "PYTHONPATH TRITON_PTXAS_PATH TRITON_PTXAS_BLACKWELL_PATH TRITON_DISABLE_LINE_INFO "
    "TRITON_F32_DEFAULT TRITON_DEFAULT_FP_FUSION TRITON_DEBUG";

bool triton_configure(recipe_draft *draft, const build_target *target) {
    const char *script = str_format("%s/share/kiln/triton_compile.py", process_prefix()), *tool;
    strings python, probe = {0}, names = str_split(variables, " "), config = {0};
    buffer files = {0};
    if (!*recipe_text(draft, "signature"))
        return FAIL("a .py source needs <name>.<source>.signature, such as `add(*fp32:16, "
                    "*fp32:16, i32, BLOCK=1024)`");
    EACH(i, names)
        recipe_environment(draft, names.at[i]);
    recipe_file(draft, script);
    TRY(recipe_command(draft, "KILN_PYTHON", STRINGS("python3"), &python, &tool));
    strings_add(&python, STRINGS("-B", script, "--target", target->name));
    strings_add(&probe, python);
    PUSH(probe, "--list-tools");
    if (!process_run(probe, &files))
        return FAIL("%s cannot run Triton for %s: %s\nInstall Triton 3.6, or set KILN_PYTHON to a "
                    "Python that has it",
                    tool, target->name, files.size ? files.data : fail_message());
    strings tools = record_values(record_parse(buf_span(&files)), "tool");
    EACH(i, tools)
        recipe_file(draft, tools.at[i]);
    TRY(settings_parse_config(recipe_text(draft, "config"), &config));
    EACH(i, config)
        PUSH(python, str_format("-D%s", config.at[i]));
    PUSH(python, str_format("--signature=%s", recipe_text(draft, "signature")));
    recipe_put(draft, "compile", python);
    return true;
}

bool triton_compile(const job *step, const char *depfile, span *out) {
    return job_produce(step, "compile", STRINGS("-MF", depfile, step->source), ".triton", false,
                       out);
}
