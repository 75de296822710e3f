#include "hip_find.h"

#include "file.h"
#include "hash.h"

#include <stdlib.h>

/* Each clang up to 19 is known to compile the headers, and read the bitcode, of HIP up to 6. */
enum { NEWEST_TRUSTED_CLANG = 19, FIRST_UNTRUSTED_HIP = 7000 };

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

link_need hip_link_need(recipe_draft *draft) {
    return toolchain_is_relocatable(draft) ? LINK_BITCODE : LINK_OBJECTS;
}

static const char *hip_folder(recipe_draft *draft) {
    const char *chosen = recipe_environment(draft, "HIP_PATH"), *rocm = clang_rocm_folder(draft);
    if (*chosen)
        return chosen;
    return recipe_file(draft, str_format("%s/include/hip/hip_version.h", rocm)) ? rocm : "/usr";
}

const char *hip_find_headers(recipe_draft *draft) {
    const char *folder = str_format("%s/include", hip_folder(draft));
    return recipe_file(draft, str_format("%s/hip/hip_runtime_api.h", folder)) ? folder : NULL;
}

/* clang searches --hip-path last, after a HIP that the system has in /usr/include. That folder
 * itself must keep its place, for the C++ library's #include_next. */
static void put_headers_first(recipe_draft *draft, strings *command) {
    const char *headers = hip_find_headers(draft);
    if (headers && !str_equal(path_real(headers), "/usr/include"))
        strings_add(command, STRINGS("-isystem", headers));
}

/* Runs the compiler on an empty file. The failure is the first error that it prints. */
static bool try_empty_file(const hip_compiler *compiler, strings arguments, buffer *output) {
    strings argv = {0};
    strings_add(&argv, compiler->command);
    strings_add(&argv, arguments);
    PUSH(argv, "/dev/null");
    if (process_run_with(&(process_request){
            .argv = argv, .output = output, .unset = STRINGS(HIPCC_FLAGS_VARIABLE)}) ==
        PROCESS_SUCCEEDED)
        return true;
    const char *error = strstr(buf_str(output), "error: ");
    if (!error)
        return false;
    return FAIL("%s", str_slice(error + strlen("error: "), error + strcspn(error, ";\n")));
}

/* The name of a file whose presence says that this compiler has passed its trial, or NULL. */
static const char *trial_record(const recipe_draft *draft, const hip_compiler *compiler) {
    buffer key = {0};
    if (!*draft->path)
        return NULL;
    buf_format(&key, "%s %u", compiler->clang.version, compiler->release);
    EACH(i, compiler->command)
        if (!str_starts(compiler->command.at[i], "--offload-arch="))
            buf_format(&key, " %s", compiler->command.at[i]);
    return str_format("%s/hip-%.16s.tried", path_folder(path_folder(draft->path)),
                      kiln_hash_hex(kiln_hash_bytes(key.data, key.size)).text);
}

/* A newer clang lacks macros that older headers use, and an older one cannot read newer bitcode.
 * The trial takes a second, so the library's other targets do not repeat it. */
static bool compiles_headers(const recipe_draft *draft, const hip_compiler *compiler) {
    bool old_clang = compiler->clang.major <= NEWEST_TRUSTED_CLANG;
    bool old_hip = compiler->release < FIRST_UNTRUSTED_HIP;
    bool came_together = !compiler->plain && old_clang == old_hip;
    if (came_together || (old_clang && old_hip))
        return true;
    const char *record = trial_record(draft, compiler);
    buffer output = {0};
    if (record && file_exists(record))
        return true;
    if (!try_empty_file(compiler,
                        STRINGS("-S", "-emit-llvm", "-std=c++17", "-Wfatal-errors", "-include",
                                "hip/hip_runtime.h", "-o", "/dev/null"),
                        &output))
        return FAIL("it cannot compile with HIP %u.%u: %s", compiler->release / 1000,
                    compiler->release % 1000 / 10, fail_message());
    return !record || file_write(record, (span){0});
}

/* Preprocessing finds out whether the compiler knows the processor, and has headers and device
 * libraries for it. */
static bool accepts(const recipe_draft *draft, hip_compiler *compiler, const build_target *target) {
    buffer macros = {0};
    strings_add(&compiler->command,
                STRINGS("-x", "hip", str_format("--offload-arch=%s", target->name),
                        "--cuda-device-only", "-Wno-unused-command-line-argument"));
    strings_add(&compiler->command, hip_version_flags(target, compiler->plain, false));
    TRY(try_empty_file(compiler, STRINGS("-E", "-dM", "-include", "hip/hip_version.h"), &macros));
    compiler->release = recipe_parse_version(macros.data, "define HIP_VERSION_MAJOR ") +
                        recipe_parse_version(macros.data, "define HIP_VERSION_MINOR ") / 100;
    return compiles_headers(draft, compiler);
}

static bool find_clang_behind(recipe_draft *draft, hip_compiler *compiler,
                              const build_target *target) {
    strings query = {0};
    const char *version;
    /* Without an architecture, hipcc would go looking for a GPU. */
    strings_add(&query, compiler->command);
    PUSH(query, str_format("--offload-arch=%s", target->name));
    TRY(recipe_version(draft, query, recipe_setting(draft, "HIPCC").count > 0, &version));
    const char *folder = strstr(version, "InstalledDir: ");
    if (!folder)
        return FAIL("its --version names no clang");
    folder = str_slice(folder + strlen("InstalledDir: "), folder + strcspn(folder, "\r\n"));
    unsigned major = recipe_parse_version(version, "clang version ") / 1000;
    const char *path = recipe_program(draft, str_format("%s/clang-%u", folder, major));
    if (!path)
        path = recipe_program(draft, str_format("%s/clang", folder));
    if (!path)
        return FAIL("there is no clang in %s", folder);
    return clang_open(draft, path, hip_link_need(draft), &compiler->clang);
}

static bool find_hipcc(recipe_draft *draft, const build_target *target, hip_compiler *out) {
    const char *tool;
    recipe_environment(draft, "HIP_CLANG_PATH");
    recipe_environment(draft, "HIP_DEVICE_LIB_PATH");
    /* Beside a CUDA toolkit, hipcc may choose to wrap nvcc instead. */
    setenv("HIP_PLATFORM", "amd", 1);
    recipe_put(draft, "export", STRINGS("HIP_PLATFORM", "amd"));
    *out = (hip_compiler){0};
    TRY(recipe_command(draft, "HIPCC",
                       STRINGS("hipcc", str_format("%s/bin/hipcc", clang_rocm_folder(draft))),
                       &out->command, &tool));
    TRY(find_clang_behind(draft, out, target));
    if (*recipe_environment(draft, "HIP_PATH"))
        put_headers_first(draft, &out->command);
    return true;
}

/* The folders that have ROCm's bitcode for the target. With none, clang looks in its own. */
static strings find_device_libraries(recipe_draft *draft, const build_target *target) {
    const char *chosen = recipe_environment(draft, "HIP_DEVICE_LIB_PATH");
    const char *file =
        str_format("oclc_isa_version_%s.bc", target->target.processor + strlen("gfx"));
    strings roots = STRINGS(hip_folder(draft), clang_rocm_folder(draft),
                            str_format("%s/lib", recipe_environment(draft, "CONDA_PREFIX")),
                            str_format("%s/rocm/lib", recipe_tools_folder(draft)));
    strings found = {0};
    if (*chosen)
        PUSH(found, chosen);
    for (size_t i = 0; !*chosen && i < roots.count; i++) {
        const char *folder = str_format("%s/amdgcn/bitcode", roots.at[i]);
        if (recipe_file(draft, str_format("%s/%s", folder, file)) && !strings_have(found, folder))
            PUSH(found, folder);
    }
    return found;
}

static bool try_clang_with(recipe_draft *draft, const found_clang *clang, const char *libraries,
                           const build_target *target, hip_compiler *out) {
    *out = (hip_compiler){.clang = *clang, .plain = true};
    strings_add(&out->command,
                STRINGS(clang->path, str_format("--hip-path=%s", hip_folder(draft))));
    put_headers_first(draft, &out->command);
    if (libraries) {
        recipe_file(draft, str_format("%s/ockl.bc", libraries));
        recipe_file(draft, str_format("%s/ocml.bc", libraries));
        PUSH(out->command, str_format("--rocm-device-lib-path=%s", libraries));
    }
    return accepts(draft, out, target);
}

static bool try_clang(recipe_draft *draft, const char *path, const build_target *target,
                      hip_compiler *out) {
    found_clang clang;
    TRY(clang_open(draft, path, hip_link_need(draft), &clang));
    strings libraries = find_device_libraries(draft, target);
    if (!libraries.count)
        return try_clang_with(draft, &clang, NULL, target, out);
    EACH(i, libraries)
        if (try_clang_with(draft, &clang, libraries.at[i], target, out))
            return true;
    return false;
}

bool hip_find_compiler(recipe_draft *draft, const build_target *target, hip_compiler *out) {
    buffer report = {0};
    strings names = clang_names(draft);
    bool hipcc_chosen = recipe_setting(draft, "HIPCC").count > 0;
    bool clang_chosen = recipe_setting(draft, "KILN_CLANG").count > 0;
    if (hipcc_chosen || !clang_chosen) {
        bool found = find_hipcc(draft, target, out);
        if (found && accepts(draft, out, target))
            return true;
        buf_format(&report, "\n  %s: %s", found ? out->command.at[0] : "hipcc", fail_message());
        /* Only a hipcc that is too old is passed over, never one that the user named and is broken.
         */
        if (hipcc_chosen && !found)
            names.count = 0;
    }
    EACH(i, names) {
        const char *path = recipe_program(draft, names.at[i]);
        if (path && try_clang(draft, path, target, out))
            return true;
        if (path)
            buf_format(&report, "\n  %s: %s", path, fail_message());
        else if (clang_chosen)
            buf_format(&report, "\n  KILN_CLANG is '%s', which is not a program", names.at[i]);
    }
    return FAIL("no compiler here builds %s:%s\nCheck the target's name. Install ROCm, or "
                "clang-19, lld-19, libamdhip64-dev and rocm-device-libs 6.4; HIPCC, KILN_CLANG, "
                "HIP_PATH and HIP_DEVICE_LIB_PATH say where they are.\n%s",
                target->name, buf_str(&report), toolchain_skip_hint(target));
}
