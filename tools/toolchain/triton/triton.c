#include "triton.h"

const char triton_environment[] =
    " PYTHONPATH TRITON_PTXAS_PATH TRITON_PTXAS_BLACKWELL_PATH TRITON_DISABLE_LINE_INFO "
    "TRITON_F32_DEFAULT TRITON_DEFAULT_FP_FUSION TRITON_DEBUG TRITON_OVERRIDE_ARCH "
    "TRITON_LIBDEVICE_PATH TRITON_MOCK_PTX_VERSION TRITON_ENABLE_ASAN TRITON_INSTRUMENTATION_MODE "
    "PTXAS_OPTIONS DISABLE_PTXAS_OPT DISABLE_LLVM_OPT AMDGCN_USE_BUFFER_OPS "
    "AMDGCN_USE_BUFFER_ATOMICS AMDGCN_ANALYZE_SMALL_TENSOR_RANGE AMDGCN_SCALARIZE_PACKED_FOPS "
    "TRITON_HIP_USE_BLOCK_PINGPONG TRITON_HIP_USE_IN_THREAD_TRANSPOSE TRITON_HIP_USE_ASYNC_COPY ";

/* A -D in <name>.flags is for every front end. To Triton it is a key, as those of config are. */
static bool add_keys(recipe_draft *draft, strings *argv) {
    compiler_options flags = {0};
    strings config = {0};
    TRY(flags_parse(draft, SYNTAX_GCC, recipe_setting(draft, "flags"), &flags));
    EACH(i, flags)
        if (flags.at[i].role == ROLE_DEFINE || flags.at[i].role == ROLE_UNDEFINE)
            PUSH(*argv, str_format("%s%s", flags.at[i].name, flags.at[i].value));
    TRY(settings_parse_config(recipe_text(draft, "config"), &config));
    EACH(i, config)
        PUSH(*argv, str_format("-D%s", config.at[i]));
    return true;
}

/* Triton runs ptxas itself. */
static bool add_ptxas_flags(recipe_draft *draft, strings *argv) {
    compiler_options flags = {0};
    TRY(flags_parse(draft, SYNTAX_PTXAS, recipe_setting(draft, "ptxas_flags"), &flags));
    if (flags.count)
        PUSH(*argv, str_format("--ptxas-flags=%s", str_join(options_words(flags), " ")));
    return true;
}

bool triton_configure(recipe_draft *draft, const build_target *target) {
    const char *script = str_format("%s/share/kiln/triton_compile.py", process_prefix()), *tool;
    strings python, probe = {0}, names = str_split(triton_environment, " ");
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
    TRY(add_keys(draft, &python));
    TRY(add_ptxas_flags(draft, &python));
    PUSH(python, str_format("--signature=%s", recipe_text(draft, "signature")));
    recipe_put(draft, "compile", python);
    return true;
}

bool triton_compile(const job *step, const char *depfile, span *out) {
    return job_produce(step, "compile", STRINGS("-MF", depfile, step->source), ".triton", false,
                       out);
}
