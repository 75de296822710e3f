#include "cuda_find.h"

#include "cuda_flags.h"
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

/* nvcc finds its toolkit beside the name by which it was started, so a link to it must be followed.
 * A link to a compiler cache must not. */
static bool find_nvcc(recipe_draft *draft, strings *out, const char **out_tool) {
    strings given;
    TRY(recipe_command(draft, "NVCC", places_for(draft, "nvcc"), &given, out_tool));
    const char *real = path_real(*out_tool);
    bool follow = !file_exists(str_format("%s/nvcc.profile", path_folder(*out_tool))) &&
                  file_exists(str_format("%s/nvcc.profile", path_folder(real)));
    *out = (strings){0};
    EACH(i, given) {
        const char *program = process_find(given.at[i]);
        PUSH(*out, follow && program && str_equal(program, *out_tool) ? real : given.at[i]);
    }
    if (follow)
        *out_tool = real;
    return true;
}

bool cuda_list_architectures(recipe_draft *draft, const char **out) {
    strings nvcc;
    const char *tool;
    buffer listing = {0};
    TRY(find_nvcc(draft, &nvcc, &tool));
    PUSH(nvcc, "--list-gpu-arch");
    TRY(process_run_with(
            &(process_request){.argv = nvcc, .output = &listing, .unset = cuda_flag_variables()}) ==
        PROCESS_SUCCEEDED);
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

/* The folders of a toolkit that may have include/ and lib/. */
static strings toolkit_roots(recipe_draft *draft, const char *nvcc) {
    const char *home = path_folder(folder_of_nvcc(draft, nvcc));
    strings roots = {0};
    strings_add(&roots, STRINGS(home, str_format("%s/targets/x86_64-linux", home),
                                str_format("%s/targets/sbsa-linux", home)));
    return roots;
}

static const char *find_headers(recipe_draft *draft, strings roots) {
    for (size_t i = roots.count; i--;)
        if (recipe_file(draft, str_format("%s/include/cuda_runtime.h", roots.at[i])))
            return str_format("%s/include", roots.at[i]);
    return NULL;
}

const char *cuda_find_headers(recipe_draft *draft) {
    strings nvcc;
    const char *tool;
    return find_nvcc(draft, &nvcc, &tool) ? find_headers(draft, toolkit_roots(draft, tool)) : NULL;
}

static bool find_nvrtc(recipe_draft *draft, strings roots, unsigned release, const char **out) {
    const char *chosen = recipe_text(draft, "NVRTC");
    strings places = {0};
    if (*chosen)
        PUSH(places, chosen);
    for (size_t i = 0; !*chosen && i < roots.count; i++) {
        PUSH(places, str_format("%s/lib/libnvrtc.so.%u", roots.at[i], release / 1000));
        PUSH(places, str_format("%s/lib64/libnvrtc.so.%u", roots.at[i], release / 1000));
    }
    EACH(i, places) {
        *out = places.at[i];
        if (recipe_file(draft, *out))
            return true;
    }
    return FAIL("there is no NVRTC at %s; install it (conda-forge's cuda-nvrtc), or set NVRTC to "
                "libnvrtc.so",
                *chosen ? chosen : roots.at[0]);
}

static bool add_front_end_flags(recipe_draft *draft, const build_target *target,
                                const library_flags *flags, strings *argv) {
    strings_add(argv,
                STRINGS("-ptx", "-x", "cu",
                        str_format("-arch=%s", cuda_architecture("compute", &target->target))));
    if (toolchain_is_relocatable(draft))
        PUSH(*argv, "-rdc=true");
    return flags_add_to_front_end(draft, flags, argv);
}

typedef struct {
    strings command;
    const char *path;
    unsigned release;
} found_nvcc;

/* The command is `kiln rtc`, on the NVRTC of nvcc's own toolkit. */
static bool configure_nvrtc(recipe_draft *draft, const build_target *target, const found_nvcc *nvcc,
                            library_flags flags) {
    strings roots = toolkit_roots(draft, nvcc->path), argv = {0}, folders = {0};
    const char *library, *headers = find_headers(draft, roots);
    TRY(find_nvrtc(draft, roots, nvcc->release, &library));
    strings_add(&argv, STRINGS(path_real(process_self()), "rtc", "--library", library, "--",
                               "-default-device"));
    if (headers)
        strings_add(&argv, STRINGS("-I", headers, "-I", str_format("%s/cccl", headers)));
    flags = cuda_flags_for_nvrtc(flags);
    if (flags_is_first_of_vendor(draft, target))
        flags_warn(flags.warnings);
    TRY(add_front_end_flags(draft, target, &flags, &argv));
    for (size_t i = 0; i + 1 < argv.count; i++)
        if (span_in(str_span(argv.at[i]), " -I -isystem "))
            PUSH(folders, argv.at[i + 1]);
    recipe_put(draft, "search", folders);
    recipe_put(draft, "compile", argv);
    return true;
}

static bool configure_nvcc(recipe_draft *draft, const build_target *target, const found_nvcc *nvcc,
                           library_flags flags) {
    strings argv = {0};
    /* nvcc only drives: cicc compiles, and the host compiler preprocesses. */
    const char *cicc = str_format("%s/../nvvm/bin/cicc", path_folder(path_real(nvcc->path)));
    bool is_wrapper = !recipe_file(draft, cicc) || nvcc->command.count > 1;
    if (!is_wrapper && nvcc->release < FIRST_UNTESTED_RELEASE)
        recipe_put(draft, "direct", STRINGS("1"));
    strings_add(&argv, nvcc->command);
    TRY(add_front_end_flags(draft, target, &flags, &argv));
    recipe_put(draft, "compile", argv);
    recipe_put(draft, "cacheable", STRINGS("compile"));
    cuda_record_preprocessor(draft, argv);
    return true;
}

bool cuda_configure_front(recipe_draft *draft, const build_target *target) {
    found_nvcc nvcc;
    library_flags flags;
    const char *version, *front_end = recipe_text(draft, "front_end");
    if (!find_nvcc(draft, &nvcc.command, &nvcc.path) ||
        !recipe_version(draft, nvcc.command, true, &version))
        return missing(target, "nvcc", "NVCC");
    nvcc.release = recipe_parse_version(version, "release ");
    TRY(recipe_require(draft, "min_cuda", nvcc.path, nvcc.release));
    TRY(check_nvcc_target(draft, nvcc.path, nvcc.release, target));
    TRY(cuda_read_flags(draft, &flags));
    if (str_equal(front_end, "nvrtc"))
        return configure_nvrtc(draft, target, &nvcc, flags);
    if (*front_end && !str_equal(front_end, "nvcc"))
        return FAIL("%s.front_end is '%s'; use nvcc or nvrtc", draft->from->library, front_end);
    return configure_nvcc(draft, target, &nvcc, flags);
}

static bool configure_link(recipe_draft *draft, const build_target *target, strings nvcc,
                           const char *ptxas) {
    strings places = {0}, nvlink, identity = {0};
    const char *tool, *version;
    PUSH(places, str_format("%s/nvlink", path_folder(path_real(ptxas))));
    strings_add(&places, places_for(draft, "nvlink"));
    if (!recipe_command(draft, "NVLINK", places, &nvlink, &tool) ||
        !recipe_version(draft, nvlink, true, &version))
        return missing(target, "nvlink", "NVLINK");
    strings_add(&nvlink, STRINGS(str_format("-arch=%s", target->name), "-m64"));
    if (toolchain_wants_werror(draft))
        PUSH(nvlink, "--warning-as-error");
    PUSH(identity, version);
    TRY(cuda_nvlink_flags(draft, nvcc, target, &nvlink, &identity));
    recipe_put(draft, "identity", identity);
    recipe_put(draft, "device-link", nvlink);
    return true;
}

static bool check_ptxas_target(strings ptxas, const char *tool, unsigned release,
                               const build_target *target) {
    strings help = {0};
    buffer manual = {0};
    strings_add(&help, ptxas);
    PUSH(help, "--help");
    if (process_run(help, &manual) && !strstr(manual.data, str_format("'%s'", target->name)))
        return unsupported(target, tool, release, "");
    return true;
}

/* A library of .ptx sources needs no nvcc. */
bool cuda_configure_assemble(recipe_draft *draft, const build_target *target) {
    strings nvcc, ptxas, places = {0}, flags = {0};
    const char *tool, *version;
    if (!find_nvcc(draft, &nvcc, &tool))
        nvcc = (strings){0};
    if (target->target.ptx) {
        TRY(cuda_ptxas_flags(draft, nvcc, target, &flags));
        cuda_warn_of_ptxas_flags(draft, target, flags);
        return true;
    }
    if (nvcc.count)
        PUSH(places, str_format("%s/ptxas", folder_of_nvcc(draft, tool)));
    strings_add(&places, places_for(draft, "ptxas"));
    if (!recipe_command(draft, "PTXAS", places, &ptxas, &tool) ||
        !recipe_version(draft, ptxas, true, &version))
        return missing(target, "ptxas", "PTXAS");
    unsigned release = recipe_parse_version(version, "release ");
    TRY(recipe_require(draft, "min_cuda", tool, release));
    TRY(check_ptxas_target(ptxas, tool, release, target));
    strings_add(&flags, STRINGS(str_format("-arch=%s", target->name), "-m64"));
    if (toolchain_is_relocatable(draft)) {
        PUSH(flags, "--compile-only");
        TRY(configure_link(draft, target, nvcc, tool));
    }
    TRY(cuda_ptxas_flags(draft, nvcc, target, &flags));
    if (toolchain_note_werror(draft))
        strings_add(&ptxas, STRINGS("--warning-as-error", "--warn-on-spills"));
    strings_add(&ptxas, flags);
    recipe_put(draft, "identity", STRINGS(version));
    recipe_put(draft, "flags", flags);
    recipe_put(draft, "assemble", ptxas);
    recipe_put(draft, "cacheable", STRINGS("assemble"));
    return true;
}
