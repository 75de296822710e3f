#include "setting_table.h"

#include "toolchain.h"
#include "triton/triton.h"

enum {
    FRONT = 1 << STEP_FRONT,
    ASSEMBLE = 1 << STEP_ASSEMBLE,
    LINK = 1 << STEP_LINK,
    MODULE = 1 << STEP_MODULE,
    EMBED = 1 << STEP_EMBED
};

enum { MOST_DIGITS = 6 };

// clang-format off
const setting setting_table[] = {
    {.name = "sources", .scope = SCOPE_LIBRARY, .kind = SETTING_FILES,
     .help = "the [kernel sources and finished images](#sources)"},
    {.name = "targets", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_TEXT,
     .steps = MODULE | EMBED,
     .help = "the [architectures](targets.md) to build for, such as `sm_90a compute_80 gfx942 "
             "host`"},
    {.name = "flags", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_FLAGS,
     .steps = FRONT | ASSEMBLE,
     .help = "flags for every vendor's front end, such as `-I`, `-D` and `-std` (C++17 by "
             "default)"},
    {.name = "cuda_flags", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_FLAGS,
     .steps = FRONT | ASSEMBLE,
     .help = "flags for nvcc. ptxas and nvlink get the ones that nvcc would hand on"},
    {.name = "ptxas_flags", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_FLAGS,
     .steps = FRONT | ASSEMBLE, /* Triton's front end runs ptxas */
     .help = "flags for ptxas"},
    {.name = "hip_flags", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_FLAGS,
     .steps = FRONT | ASSEMBLE,
     .help = "flags for hipcc or clang"},
    {.name = "host_flags", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_FLAGS,
     .steps = FRONT | ASSEMBLE,
     .help = "flags for the C++ compiler that builds the `host` target"},
    {.name = "metal_flags", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_FLAGS,
     .steps = FRONT | ASSEMBLE,
     .help = "flags for the Metal compiler"},
    {.name = "config", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = FRONT | EMBED,
     .help = "`KEY=value` pairs that become macros in device code and `<NAME>_KEY` in the "
             "header. Quotes and brackets may hold blanks: `N=(1 << 4) TAG=\"a b\"`"},
    {.name = "depends", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT,
     .help = "goals to make before compiling, such as [generated headers](#generated-files)"},
    {.name = "abi", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = ASSEMBLE | EMBED,
     .help = "a tag of your own that becomes part of every fingerprint"},
    {.name = "exports", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = ASSEMBLE | EMBED,
     .help = "globs of device symbols to make visible; kernels always are. Every glob must match "
             "in some source"},
    {.name = "compress", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = EMBED,
     .help = "the compression level: `none`, `fast`, `default`, `smallest` or `extreme`"},
    {.name = "share", .scope = SCOPE_LIBRARY, .kind = SETTING_CHOICE,
     .choices = " exact family all ",
     .help = "which NVIDIA targets [share a front-end run](#building-faster): `exact` (the "
             "default), `family` or `all`"},
    {.name = "front_end", .scope = SCOPE_LIBRARY, .kind = SETTING_CHOICE,
     .steps = FRONT | ASSEMBLE, .choices = " nvcc nvrtc ",
     .help = "`nvcc` (the default) or [`nvrtc`](#building-faster)"},
    {.name = "split", .scope = SCOPE_LIBRARY, .kind = SETTING_NUMBER, .steps = ASSEMBLE,
     .help = "how many kernels go in each part of a [split module](#split-modules): 16 by "
             "default, 0 for no splitting"},
    {.name = "werror", .scope = SCOPE_LIBRARY, .kind = SETTING_SWITCH,
     .steps = FRONT | ASSEMBLE | EMBED,
     .help = "`1` turns assembler warnings, register spills and stale tuning results into errors"},
    {.name = "min_cuda", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT,
     .help = "the oldest CUDA toolkit that may build the library, such as `12.8`"},
    {.name = "min_hip", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT,
     .help = "the oldest HIP release that may build the library"},
    {.name = "cuda_arch", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = FRONT,
     .help = "the value of `__CUDA_ARCH__` on [AMD and `host`](targets.md), such as `800`. `0` "
             "leaves it undefined, with no warning"},
    {.name = "cuda_headers", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = FRONT,
     .help = "the folder of CUDA headers from which AMD and `host` builds take declarations, or "
             "`none`. By default, the toolkit that kiln finds"},
    {.name = "variants", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_TEXT, .steps = MODULE,
     .help = "the [configurations](variants.md) in which a source is built"},
    {.name = "variants_exclude", .scope = SCOPE_LIBRARY_OR_SOURCE, .kind = SETTING_TEXT,
     .steps = MODULE,
     .help = "the configurations to leave out"},
    {.name = "signature", .scope = SCOPE_SOURCE, .kind = SETTING_TEXT, .steps = FRONT,
     .help = "the kernels to compile from a [Triton](triton.md) source"},
    {.name = "tuning", .scope = SCOPE_LIBRARY, .kind = SETTING_FILES, .steps = EMBED,
     .help = "the [tuning files](variants.md#tuning) to embed"},
    {.name = "prune", .scope = SCOPE_LIBRARY, .kind = SETTING_SWITCH, .steps = EMBED,
     .help = "`1` drops the variants that never win in the tuning files"},
    {.name = "relocatable", .scope = SCOPE_LIBRARY, .kind = SETTING_FILES,
     .steps = FRONT | ASSEMBLE,
     .help = "the sources to [link together](#relocatable-code-and-device-libraries)"},
    {.name = "device_libs", .scope = SCOPE_LIBRARY, .kind = SETTING_FILES, .steps = LINK,
     .help = "the device libraries to link the relocatable sources against"},
    {.name = "require", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = ASSEMBLE | EMBED,
     .help = "[assertions](#assertions): instructions that a kernel must have"},
    {.name = "forbid", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = ASSEMBLE | EMBED,
     .help = "instructions that a kernel must not have"},
    {.name = "max_registers", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = EMBED,
     .help = "the most registers that a thread may use. On AMD, vector and accumulation "
             "registers count"},
    {.name = "max_spills", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = EMBED,
     .help = "the most bytes of spill stores"},
    {.name = "max_stack", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = EMBED,
     .help = "the most bytes of stack for a thread"},
    {.name = "max_shared", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = EMBED,
     .help = "the most bytes of static shared memory"},
    {.name = "beside", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = EMBED,
     .help = "the targets whose images go in [side files](shipping.md#side-files)"},
    {.name = "beside_folder", .scope = SCOPE_LIBRARY, .kind = SETTING_TEXT, .steps = EMBED,
     .help = "where the side files are installed, relative to your program or library"},
    {.name = "linkable", .scope = SCOPE_LIBRARY, .kind = SETTING_SWITCH, .steps = EMBED,
     .help = "`1` also builds `lib<name>_ffi.a`, whose launchers [Rust and other "
             "languages](header.md#rust-and-other-languages) can link"},
    {.name = "KILN_LIBS", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .help = "the names of the libraries"},
    {.name = "KILN_BUILD", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .help = "the build folder: `build` by default"},
    {.name = "KILN_PLATFORM", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .steps = FRONT | ASSEMBLE | EMBED, .key = "platform",
     .help = "the [platform](platforms.md) that the archive is linked on, such as "
             "`x86_64-windows`. By default, the one that `$(CC)` compiles for"},
    {.name = "KILN_SKIP", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .steps = MODULE | EMBED, .key = "skip",
     .help = "vendors to leave out: `cuda`, `hip`, `metal` or `host`. Make prints the targets "
             "that this drops. Without it, a missing toolchain stops the build"},
    {.name = "KILN_LAUNCHER", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND,
     .help = "a [prefix for compiler runs](#building-faster), such as `ccache`"},
    {.name = "KILN_COMPILE_COMMANDS", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .help = "the file that `make kiln-compile-commands` updates [for editors](#editors)"},
    {.name = "NVCC", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = FRONT | ASSEMBLE,
     .help = "nvcc. By default, the one on `PATH`, or else under `$CUDA_HOME`, `$CUDA_PATH`, "
             "`/usr/local/cuda` or `$KILN_TOOLS/cuda13`"},
    {.name = "PTXAS", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = ASSEMBLE,
     .help = "ptxas. By default, the one beside nvcc, or else in the same places"},
    {.name = "NVLINK", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = ASSEMBLE,
     .help = "nvlink. By default, the one beside ptxas"},
    {.name = "NVRTC", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = FRONT,
     .help = "the NVRTC library. By default, the one in nvcc's toolkit"},
    {.name = "HIPCC", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = FRONT | ASSEMBLE,
     .help = "hipcc. By default, the one on `PATH`, or else under `$ROCM_PATH` or `/opt/rocm`"},
    {.name = "KILN_CLANG", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = FRONT | ASSEMBLE,
     .help = "the clang for AMD targets. Where hipcc is absent or cannot build a target, kiln "
             "takes the newest `clang-N` on `PATH` that knows the target and can compile the "
             "installed HIP headers. Relocatable code needs an `ld.lld` that is as new"},
    {.name = "XCRUN", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = FRONT | ASSEMBLE,
     .help = "xcrun, for the `metal` target. By default, the one on `PATH`"},
    {.name = "CXX", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND,
     .steps = FRONT | ASSEMBLE | EMBED,
     .help = "the compiler for the `host` target, g++ 11 or later or clang: `c++` by default"},
    {.name = "CC", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = FRONT | ASSEMBLE | EMBED,
     .help = "your C compiler, which tells kiln the platform"},
    {.name = "KILN_PYTHON", .scope = SCOPE_BUILD, .kind = SETTING_COMMAND, .steps = FRONT,
     .help = "a Python that has Triton: `python3` by default"},
    {.name = "CUDA_HOME", .scope = SCOPE_ENVIRONMENT, .kind = SETTING_TEXT, .steps = FRONT | ASSEMBLE,
     .help = "where the CUDA toolkit is installed"},
    {.name = "ROCM_PATH", .scope = SCOPE_ENVIRONMENT, .kind = SETTING_TEXT, .steps = FRONT | ASSEMBLE,
     .help = "where ROCm is installed"},
    {.name = "HIP_PATH", .scope = SCOPE_ENVIRONMENT, .kind = SETTING_TEXT,
     .steps = FRONT | ASSEMBLE,
     .help = "the folder that holds HIP's `include/`. By default `$ROCM_PATH`, `/opt/rocm` or "
             "`/usr`"},
    {.name = "HIP_DEVICE_LIB_PATH", .scope = SCOPE_ENVIRONMENT, .kind = SETTING_TEXT,
     .steps = FRONT | ASSEMBLE,
     .help = "ROCm's bitcode. By default it is under `$HIP_PATH`, "
             "`$ROCM_PATH`, `/opt/rocm`, `$CONDA_PREFIX` "
             "or `$KILN_TOOLS/rocm`"},
    {.name = "KILN_TOOLS", .scope = SCOPE_ENVIRONMENT, .kind = SETTING_TEXT,
     .steps = FRONT | ASSEMBLE,
     .help = "where kiln's own `make setup` put its tools: `~/.cache/kiln` by default"},
    {.name = "KILN_MATRIX_NVCC", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .help = "paths of nvcc; [the matrix](#the-architecture-matrix) is built once with each"},
    {.name = "KILN_MATRIX_HIP", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .help = "`CLANG=HIP_FOLDER` pairs; the matrix is built once with each"},
    {.name = "KILN_MATRIX_TARGETS", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .help = "the matrix's targets, in place of the default ones"},
    {.name = "KILN_MATRIX_DEVICES", .scope = SCOPE_BUILD, .kind = SETTING_TEXT,
     .help = "the devices that the matrix checks, in place of the default ones"},
};
// clang-format on

const size_t setting_count = COUNT_OF(setting_table);

strings setting_environment(void) {
    strings names = str_split("PATH HOME XDG_CACHE_HOME CPATH CPLUS_INCLUDE_PATH", " ");
    strings_add(&names, str_split(triton_environment, " "));
    for (size_t i = 0; i < COUNT_OF(toolchains); i++)
        strings_add(&names, str_split(toolchains[i]->environment, " "));
    for (size_t i = 0; i < setting_count; i++)
        if (setting_table[i].scope == SCOPE_ENVIRONMENT &&
            !strings_have(names, setting_table[i].name))
            PUSH(names, setting_table[i].name);
    return names;
}

const char *step_name(step_kind kind) {
    static const char *const names[STEP_KIND_COUNT] = {
        [STEP_FRONT] = "front", [STEP_TYPES] = "types",   [STEP_ASSEMBLE] = "assemble",
        [STEP_LINK] = "link",   [STEP_MODULE] = "module", [STEP_EMBED] = "embed"};
    return names[kind];
}

const setting *setting_named(const char *name) {
    for (size_t i = 0; i < setting_count; i++)
        if (str_equal(setting_table[i].name, name))
            return &setting_table[i];
    return NULL;
}

const char *setting_key(const setting *which) {
    return which->key ? which->key : which->name;
}

bool setting_is_for_library(const setting *which) {
    return which->scope == SCOPE_LIBRARY || which->scope == SCOPE_LIBRARY_OR_SOURCE;
}

bool setting_is_for_source(const setting *which) {
    return which->scope == SCOPE_SOURCE || which->scope == SCOPE_LIBRARY_OR_SOURCE;
}

bool setting_is_global(const setting *which) {
    return which->scope == SCOPE_BUILD || which->scope == SCOPE_ENVIRONMENT;
}

/* "one, two or three" */
static const char *list_choices(const char *choices) {
    strings words = str_split(choices, " ");
    const char *last = words.at[--words.count];
    return str_format("%s or %s", str_join(words, ", "), last);
}

bool setting_check(const setting *which, const char *variable, const char *value) {
    const char *special = strpbrk(value, MAKE_SPECIALS);
    if (which->kind == SETTING_FILES && special)
        return FAIL("%s: Make cannot take %c in a file name; rename the file", variable, *special);
    if (which->kind == SETTING_CHOICE && *value && !span_in(str_span(value), which->choices))
        return FAIL("%s is '%s'; use %s", variable, value, list_choices(which->choices));
    bool number = !value[strspn(value, "0123456789")] && strlen(value) <= MOST_DIGITS;
    if (which->kind == SETTING_NUMBER && !number)
        return FAIL("%s is '%s'; give a whole number of up to %d digits", variable, value,
                    MOST_DIGITS);
    return true;
}
