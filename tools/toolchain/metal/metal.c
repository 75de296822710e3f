/* Apple's GPUs. The IR is AIR, which is bitcode and is neither rewritten nor stamped. */
#include "toolchain.h"

#define ENVIRONMENT " DEVELOPER_DIR SDKROOT TOOLCHAINS MACOSX_DEPLOYMENT_TARGET "

/* xcrun stays the same file whichever Xcode it stands for, so it is asked on every make. */
static bool find_xcrun(recipe_draft *draft, const build_target *target, const char *tool,
                       strings *out) {
    strings xcrun, probe = {0};
    const char *path, *version;
    bool found = recipe_command(draft, "XCRUN", STRINGS("xcrun"), &xcrun, &path);
    *out = (strings){0};
    strings_add(out, xcrun);
    strings_add(out, STRINGS("-sdk", "macosx", "metal"));
    if (!found || !recipe_version(draft, *out, false, &version))
        return FAIL("metal needs Apple's Metal compiler: %s.\nOn a Mac, install Xcode with its "
                    "Metal toolchain, or set XCRUN. Elsewhere, list a .metallib that a Mac built "
                    "in %s.sources.\n%s",
                    fail_message(), draft->from->library, toolchain_skip_hint(target));
    strings_add(&probe, STRINGS("the version of the Metal compiler", version));
    strings_add(&probe, *out);
    PUSH(probe, "--version");
    recipe_put(draft, "probe", probe);
    recipe_put(draft, "identity", STRINGS(str_slice(version, version + strcspn(version, "\n"))));
    out->at[out->count - 1] = tool;
    strings names = str_split(ENVIRONMENT, " ");
    EACH(i, names)
        recipe_environment(draft, names.at[i]);
    return true;
}

static bool configure_front(recipe_draft *draft, const build_target *target) {
    strings command, flags = {0};
    TRY(find_xcrun(draft, target, "metal", &command) &&
        toolchain_add_flags(draft, "metal_flags", &flags));
    /* Metal's -std names its own versions, and <name>.flags serves the other vendors too. */
    EACH(i, flags)
        if (!str_starts(flags.at[i], "-std=c++") && !str_starts(flags.at[i], "-std=gnu++"))
            PUSH(command, flags.at[i]);
    if (toolchain_wants_werror(draft))
        PUSH(command, "-Werror");
    recipe_put(draft, "compile", command);
    strings_add(&command, STRINGS("-x", "metal"));
    toolchain_record_search_path(draft, command);
    return true;
}

static bool configure_assemble(recipe_draft *draft, const build_target *target) {
    strings command;
    TRY(find_xcrun(draft, target, "metallib", &command));
    recipe_put(draft, "metal-link", command);
    return true;
}

static bool compile(const job *step, const char *depfile, span *out) {
    return job_produce(step, "compile", STRINGS("-MD", "-MF", depfile, "-c", step->source), ".air",
                       false, out);
}

static bool assemble(const job *step, const char *ir_path, span *out) {
    return job_produce(step, "metal-link", STRINGS(ir_path), ".metallib", false, out);
}

/* A metallib declares its kernels itself, and `kiln module` reads them there. */
static bool declare(const job *step, const char *ir_path, signatures *out) {
    (void)step;
    (void)ir_path;
    (void)out;
    return true;
}

const toolchain metal_toolchain = {
    .vendor = KILN_VENDOR_METAL,
    .sources = " metal ",
    .ir_sources = " ",
    .environment = ENVIRONMENT,
    .example_target = "metal",
    .ir_extension = "air",
    .configure_front = configure_front,
    .configure_assemble = configure_assemble,
    .compile = compile,
    .declare = declare,
    .assemble = assemble,
};
