#include "cuda_find.h"

#include "file.h"

enum {
    FIRST_A_TARGET = 90,
    FIRST_F_TARGET = 100,
    FIRST_F_RELEASE = 12090,
    THOR_RENAME_RELEASE = 13000,
    FIRST_UNTESTED_RELEASE = 14000
};

static strings places_for(recipe_draft *draft, const char *tool) {
    strings places = {0};
    static const char *const homes[] = {"CUDA_HOME", "CUDA_PATH"};
    PUSH(places, tool);
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        const char *home = recipe_environment(draft, homes[i]);
        if (*home)
            PUSH(places, str_format("%s/bin/%s", home, tool));
    }
    PUSH(places, str_format("/usr/local/cuda/bin/%s", tool));
    PUSH(places, str_format("%s/cuda13/bin/%s", recipe_tools_folder(draft), tool));
    return places;
}

static bool missing(const build_target *target, const char *tool, const char *variable) {
    return FAIL("%s needs %s: %s.\nInstall the CUDA toolkit (conda-forge's cuda-nvcc-impl will "
                "do), or set %s to its path.\n%s",
                target->name, tool, fail_message(), variable, toolchain_skip_hint(target));
}

static bool unsupported(const build_target *target, const char *tool, unsigned release,
                        const char *known) {
    const char *remedy =
        "Use a toolkit that knows it (CUDA 13 starts at sm_75), or remove the target";
    if (target->target.number == 101 && release >= THOR_RENAME_RELEASE)
        remedy = "CUDA 13 renamed sm_101 to sm_110; use that name";
    else if (target->target.number == 110 && release < THOR_RENAME_RELEASE)
        remedy = "Before CUDA 13, sm_110 was called sm_101; use that name, or CUDA 13";
    return FAIL("%s (CUDA %u.%u) cannot build %s.%s\n%s%s.", tool, release / 1000,
                release % 1000 / 10, target->name, known, targets_suggestion(target->name), remedy);
}

static const char *architecture(const char *kind, const kiln_target *target) {
    return str_format("%s_%u%.1s", kind, target->number, &target->suffix);
}

/* Returns whether the environment gives nvcc any flags. */
static bool watch_nvcc_environment(recipe_draft *draft) {
    bool prepends = *recipe_environment(draft, "NVCC_PREPEND_FLAGS");
    return *recipe_environment(draft, "NVCC_APPEND_FLAGS") || prepends;
}

bool cuda_list_architectures(recipe_draft *draft, const char **out) {
    strings nvcc;
    const char *tool;
    buffer listing = {0};
    TRY(recipe_command(draft, "NVCC", places_for(draft, "nvcc"), &nvcc, &tool));
    PUSH(nvcc, "--list-gpu-arch");
    TRY(process_run(nvcc, &listing));
    *out = listing.data;
    return true;
}

static bool check_nvcc_target(recipe_draft *draft, const char *tool, unsigned release,
                              const build_target *target) {
    const char *listing;
    TRY(cuda_list_architectures(draft, &listing));
    strings known = str_split(listing, " \r\n");
    const kiln_target *wanted = &target->target;
    bool suffix_exists = wanted->suffix == 'a'
                             ? wanted->number >= FIRST_A_TARGET
                             : wanted->suffix != 'f' ||
                                   (wanted->number >= FIRST_F_TARGET && release >= FIRST_F_RELEASE);
    if (suffix_exists && strings_have(known, str_format("compute_%u", wanted->number)))
        return true;
    return unsupported(
        target, tool, release,
        str_format(" It knows %s; 'a' starts at sm_90, and 'f' at sm_100 with CUDA 12.9.",
                   str_replace(str_join(known, " "), "compute_", "sm_")));
}

/* The nvcc on PATH is often a script that runs the real one, whose folder has the other tools. */
static const char *folder_of_nvcc(recipe_draft *draft, const char *tool) {
    static const char marker[] = "#$ _HERE_=";
    const char *folder = path_folder(path_real(tool));
    buffer plan = {0};
    if (recipe_file(draft, str_format("%s/nvcc.profile", folder)) ||
        !process_run(STRINGS(tool, "--dryrun", "-E", "-x", "cu", "/dev/null"), &plan))
        return folder;
    const char *here = strstr(plan.data, marker);
    return here ? path_real(str_slice(here + strlen(marker), here + strcspn(here, "\r\n")))
                : folder;
}

/* Replaces nvcc's command with `kiln rtc` on the NVRTC of nvcc's own toolkit. */
static bool use_nvrtc(recipe_draft *draft, const char *nvcc, unsigned release, strings *argv) {
    const char *home = path_folder(folder_of_nvcc(draft, nvcc)),
               *chosen = recipe_text(draft, "NVRTC");
    strings roots = STRINGS(home, str_format("%s/targets/x86_64-linux", home),
                            str_format("%s/targets/sbsa-linux", home));
    const char *library = *chosen && recipe_file(draft, chosen) ? chosen : NULL, *headers = home;
    EACH(i, roots) {
        for (int wide = 0; !*chosen && !library && wide < 2; wide++) {
            const char *path = str_format("%s/lib%s/libnvrtc.so.%u", roots.at[i], wide ? "64" : "",
                                          release / 1000);
            library = recipe_file(draft, path) ? path : NULL;
        }
        headers = file_exists(str_format("%s/include/cuda_runtime.h", roots.at[i])) ? roots.at[i]
                                                                                    : headers;
    }
    if (!library)
        return FAIL("there is no NVRTC at %s; install it (conda-forge's cuda-nvrtc), or set NVRTC "
                    "to libnvrtc.so",
                    *chosen ? chosen : home);
    *argv = (strings){0};
    strings_add(argv, STRINGS(path_real(process_self()), "rtc", "--library", library, "--",
                              "-default-device", str_format("-I%s/include", headers),
                              str_format("-I%s/include/cccl", headers)));
    return true;
}

bool cuda_configure_front(recipe_draft *draft, const build_target *target) {
    strings argv;
    const char *tool, *version;
    if (!recipe_command(draft, "NVCC", places_for(draft, "nvcc"), &argv, &tool) ||
        !recipe_version(draft, argv, true, &version))
        return missing(target, "nvcc", "NVCC");
    unsigned release = recipe_parse_version(version, "release ");
    TRY(recipe_require(draft, "min_cuda", tool, release));
    TRY(check_nvcc_target(draft, tool, release, target));
    /* nvcc only drives: cicc compiles, and the host compiler preprocesses. */
    bool real = recipe_file(draft, str_format("%s/../nvvm/bin/cicc", path_folder(path_real(tool))));
    const char *host_compiler = recipe_environment(draft, "NVCC_CCBIN");
    recipe_program(draft, *host_compiler ? host_compiler : "gcc");
    watch_nvcc_environment(draft);
    const char *front_end = recipe_text(draft, "front_end");
    if (str_equal(front_end, "nvrtc"))
        TRY(use_nvrtc(draft, tool, release, &argv));
    else if (*front_end && !str_equal(front_end, "nvcc"))
        return FAIL("%s.front_end is '%s'; use nvcc or nvrtc", draft->from->library, front_end);
    else if (real && argv.count == 1 && release < FIRST_UNTESTED_RELEASE) /* not a wrapper */
        recipe_put(draft, "direct", STRINGS("1"));
    if (!str_equal(front_end, "nvrtc"))
        recipe_put(draft, "cacheable", STRINGS("compile"));
    strings_add(&argv, STRINGS("-ptx", "-x", "cu",
                               str_format("-arch=%s", architecture("compute", &target->target))));
    if (toolchain_is_relocatable(draft))
        PUSH(argv, "-rdc=true");
    TRY(toolchain_add_flags(draft, "cuda_flags", &argv));
    recipe_put(draft, "compile", argv);
    return true;
}

/* Flags such as -lineinfo, -maxrregcount and --fmad also reach ptxas. nvcc knows how. */
static bool add_implied_flags(recipe_draft *draft, strings nvcc, const build_target *target,
                              strings *out) {
    strings flags = toolchain_code_flags(draft, "cuda_flags"), argv = {0};
    bool any = watch_nvcc_environment(draft);
    buffer plan = {0};
    EACH(i, flags)
        any = any || !(str_starts(flags.at[i], "-std=") || str_starts(flags.at[i], "--std="));
    if (!any || !nvcc.count)
        return true;
    strings_add(&argv, nvcc);
    strings_add(&argv, flags);
    strings_add(&argv, STRINGS("--dryrun", "-cubin",
                               str_format("-gencode=arch=%s,code=%s",
                                          architecture("compute", &target->target), target->name),
                               "probe.cu"));
    const char *line = process_run(argv, &plan) ? strstr(plan.data, "#$ ptxas ") : NULL;
    if (!line)
        return FAIL("nvcc refuses the flags of library '%s':\n%s", draft->from->library,
                    buf_str(&plan));
    strings words = process_split(str_slice(line, line + strcspn(line, "\n")));
    for (size_t i = 2; i < words.count; i++) {
        if (str_equal(words.at[i], "-o"))
            i++;
        else if (!str_starts(words.at[i], "-arch=") && !str_equal(words.at[i], "-m64") &&
                 !str_ends(words.at[i], ".ptx"))
            PUSH(*out, words.at[i]);
    }
    return true;
}

static bool configure_link(recipe_draft *draft, const build_target *target, const char *ptxas) {
    strings places = {0}, nvlink;
    const char *tool, *version;
    PUSH(places, str_format("%s/nvlink", path_folder(path_real(ptxas))));
    strings_add(&places, places_for(draft, "nvlink"));
    if (!recipe_command(draft, "NVLINK", places, &nvlink, &tool) ||
        !recipe_version(draft, nvlink, true, &version))
        return missing(target, "nvlink", "NVLINK");
    strings_add(&nvlink, STRINGS(str_format("-arch=%s", target->name), "-m64"));
    if (toolchain_wants_werror(draft))
        PUSH(nvlink, "--warning-as-error");
    recipe_put(draft, "identity", STRINGS(version));
    recipe_put(draft, "device-link", nvlink);
    return true;
}

bool cuda_configure_assemble(recipe_draft *draft, const build_target *target) {
    if (target->target.ptx)
        return true;
    strings nvcc, ptxas, places = {0}, flags = {0}, help = {0};
    const char *tool, *version;
    buffer manual = {0};
    if (recipe_command(draft, "NVCC", places_for(draft, "nvcc"), &nvcc, &tool))
        PUSH(places, str_format("%s/ptxas", folder_of_nvcc(draft, tool)));
    else
        nvcc.count = 0;
    strings_add(&places, places_for(draft, "ptxas"));
    if (!recipe_command(draft, "PTXAS", places, &ptxas, &tool) ||
        !recipe_version(draft, ptxas, true, &version))
        return missing(target, "ptxas", "PTXAS");
    unsigned release = recipe_parse_version(version, "release ");
    TRY(recipe_require(draft, "min_cuda", tool, release));
    strings_add(&help, ptxas);
    PUSH(help, "--help");
    if (process_run(help, &manual) && !strstr(manual.data, str_format("'%s'", target->name)))
        return unsupported(target, tool, release, "");
    strings_add(&flags, STRINGS(str_format("-arch=%s", target->name), "-m64"));
    if (toolchain_is_relocatable(draft)) {
        PUSH(flags, "--compile-only");
        TRY(configure_link(draft, target, tool));
    }
    TRY(add_implied_flags(draft, nvcc, target, &flags));
    if (toolchain_note_werror(draft))
        strings_add(&ptxas, STRINGS("--warning-as-error", "--warn-on-spills"));
    strings_add(&flags, recipe_setting(draft, "ptxas_flags"));
    strings_add(&ptxas, flags);
    recipe_put(draft, "identity", STRINGS(version));
    recipe_put(draft, "flags", flags);
    recipe_put(draft, "assemble", ptxas);
    recipe_put(draft, "cacheable", STRINGS("assemble"));
    return true;
}
