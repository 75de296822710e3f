#include "hip_find.h"

#include "clang.h"

#include <stdlib.h>

strings hip_version_flags(const build_target *target, bool plain, bool back_end) {
    strings flags = {0};
    /* Version 6 needs ROCm 6.3 where it runs, so only generic targets, which require it, get it.
     * Asked through its driver, clang 19 adds a warning about it that no flag turns off. */
    if (strstr(target->name, "-generic"))
        strings_add(&flags, back_end ? STRINGS("-mllvm", "--amdhsa-code-object-version=6")
                                     : STRINGS("-Xclang", "-mcode-object-version=6"));
    else if (plain)
        PUSH(flags, "-mcode-object-version=5");
    return flags;
}

/* Runs the compiler's driver on an empty file, which is what finds out whether it knows the
 * processor and has headers and device libraries for it. */
static bool accepts(hip_compiler *compiler, const build_target *target, buffer *report) {
    strings argv = {0};
    buffer output = {0};
    strings_add(&compiler->command,
                STRINGS("-x", "hip", str_format("--offload-arch=%s", target->name),
                        "--cuda-device-only", "-Wno-unused-command-line-argument"));
    strings_add(&compiler->command, hip_version_flags(target, compiler->plain, false));
    strings_add(&argv, compiler->command);
    strings_add(&argv, STRINGS("-E", "-dM", "-include", "hip/hip_version.h", "/dev/null"));
    if (process_run(argv, &output)) {
        compiler->release = recipe_parse_version(output.data, "define HIP_VERSION_MAJOR ") +
                            recipe_parse_version(output.data, "define HIP_VERSION_MINOR ") / 100;
        return true;
    }
    const char *error = strstr(buf_str(&output), "error: ");
    buf_format(report, "\n  %s: %s", compiler->command.at[0],
               error ? str_slice(error + strlen("error: "), error + strcspn(error, ";\n"))
                     : fail_message());
    return false;
}

static bool find_clang_behind(recipe_draft *draft, hip_compiler *compiler,
                              const build_target *target, bool recheck) {
    strings query = {0};
    const char *version;
    /* Without an architecture, hipcc would go looking for a GPU. */
    strings_add(&query, compiler->command);
    PUSH(query, str_format("--offload-arch=%s", target->name));
    TRY(recipe_version(draft, query, recheck, &version));
    const char *folder = strstr(version, "InstalledDir: ");
    if (!folder)
        return FAIL("its --version names no clang");
    folder = str_slice(folder + strlen("InstalledDir: "), folder + strcspn(folder, "\r\n"));
    compiler->clang =
        recipe_program(draft, str_format("%s/clang-%u", folder,
                                         recipe_parse_version(version, "clang version ") / 1000));
    compiler->clang =
        compiler->clang ? compiler->clang : recipe_program(draft, str_format("%s/clang", folder));
    return compiler->clang || FAIL("there is no clang in %s", folder);
}

static bool try_hipcc(recipe_draft *draft, const build_target *target, hip_compiler *out,
                      buffer *report) {
    static const char *const variables[] = {"HIP_PATH", "HIP_CLANG_PATH",
                                            "HIPCC_COMPILE_FLAGS_APPEND", "HIP_DEVICE_LIB_PATH"};
    const char *tool;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        recipe_environment(draft, variables[i]);
    /* Beside a CUDA toolkit, hipcc may choose to wrap nvcc instead. */
    setenv("HIP_PLATFORM", "amd", 1);
    recipe_put(draft, "export", STRINGS("HIP_PLATFORM", "amd"));
    *out = (hip_compiler){0};
    if (recipe_command(draft, "HIPCC",
                       STRINGS("hipcc", str_format("%s/bin/hipcc", clang_rocm_folder(draft))),
                       &out->command, &tool) &&
        find_clang_behind(draft, out, target, recipe_setting(draft, "HIPCC").count > 0))
        return accepts(out, target, report);
    buf_format(report, "\n  hipcc: %s", fail_message());
    return false;
}

static const char *find_device_libraries(recipe_draft *draft, const build_target *target) {
    const char *chosen = recipe_environment(draft, "HIP_DEVICE_LIB_PATH");
    const char *file =
        str_format("oclc_isa_version_%s.bc", target->target.processor + strlen("gfx"));
    if (*chosen)
        return chosen;
    strings roots = STRINGS(clang_rocm_folder(draft),
                            str_format("%s/lib", recipe_environment(draft, "CONDA_PREFIX")),
                            str_format("%s/rocm/lib", recipe_tools_folder(draft)));
    EACH(i, roots)
        if (recipe_file(draft, str_format("%s/amdgcn/bitcode/%s", roots.at[i], file)))
            return str_format("%s/amdgcn/bitcode", roots.at[i]);
    return NULL;
}

static bool try_clang(recipe_draft *draft, const char *clang, const build_target *target,
                      hip_compiler *out, buffer *report) {
    const char *hip = recipe_environment(draft, "HIP_PATH"),
               *libraries = find_device_libraries(draft, target);
    if (!*hip)
        hip =
            recipe_file(draft, str_format("%s/include/hip/hip_version.h", clang_rocm_folder(draft)))
                ? clang_rocm_folder(draft)
                : "/usr";
    *out = (hip_compiler){.clang = clang, .plain = true};
    strings_add(&out->command, STRINGS(clang, str_format("--hip-path=%s", hip)));
    if (libraries) {
        recipe_file(draft, str_format("%s/ockl.bc", libraries));
        PUSH(out->command, str_format("--rocm-device-lib-path=%s", libraries));
    }
    return accepts(out, target, report);
}

bool hip_find_compiler(recipe_draft *draft, const build_target *target, hip_compiler *out) {
    buffer report = {0};
    strings hipcc = recipe_setting(draft, "HIPCC"), names = clang_names(draft);
    bool clang_chosen = recipe_setting(draft, "KILN_CLANG").count > 0;
    if ((hipcc.count || !clang_chosen) && try_hipcc(draft, target, out, &report))
        return true;
    /* Only a hipcc that is too old is passed over, never one that the user named and is broken. */
    for (size_t i = 0; (!hipcc.count || out->clang) && i < names.count; i++) {
        const char *clang = recipe_program(draft, names.at[i]);
        if (clang && try_clang(draft, clang, target, out, &report))
            return true;
        if (!clang && clang_chosen)
            buf_format(&report, "\n  KILN_CLANG is '%s', which is not a program", names.at[i]);
    }
    return FAIL("no compiler here builds %s:%s\nCheck the target's name. Install ROCm, or "
                "clang-19, lld-19, libamdhip64-dev and rocm-device-libs 6.4; HIPCC, KILN_CLANG and "
                "HIP_DEVICE_LIB_PATH say where they are.\n%s",
                target->name, buf_str(&report), toolchain_skip_hint(target));
}
