/* `kiln rtc`: NVRTC behind nvcc's command line, so that it is a front end like any other. It has no
 * toolkit headers to parse, which is most of nvcc's time on a small kernel. The library is opened
 * at run time. It cannot list the headers that it read, so the host's preprocessor does. */
#include "command.h"

#include "compiler_options.h"
#include "file.h"
#include "process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "dynlib.h"

// clang-format off
#define NVRTC_FUNCTIONS(X) \
    X(required, nvrtcVersion, (int *, int *)) \
    X(required, nvrtcCreateProgram, (void **, const char *, const char *, int, const char *const *, const char *const *)) \
    X(required, nvrtcCompileProgram, (void *, int, const char *const *)) \
    X(required, nvrtcGetProgramLogSize, (void *, size_t *)) \
    X(required, nvrtcGetProgramLog, (void *, char *)) \
    X(required, nvrtcGetPTXSize, (void *, size_t *)) \
    X(required, nvrtcGetPTX, (void *, char *)) \
    X(required, nvrtcDestroyProgram, (void **))
// clang-format on

typedef struct {
    NVRTC_FUNCTIONS(KILN_IMPORT_FIELD)
} nvrtc_functions;

#define IMPORT(need, function, parameters) KILN_IMPORT(nvrtc_functions, need, function)
static const kiln_import nvrtc_imports[] = {NVRTC_FUNCTIONS(IMPORT){0}};
static nvrtc_functions nvrtc;

typedef struct {
    const char *source, *output, *depfile;
    strings options, preprocessor;
} request;

static void add_architecture_macros(const char *name, strings *out) {
    char *suffix;
    unsigned long number = strtoul(name, &suffix, 10);
    PUSH(*out, str_format("-D__CUDA_ARCH__=%lu0", number));
    PUSH(*out, str_format("-D__CUDA_ARCH_LIST__=%lu0", number));
    if (*suffix)
        PUSH(*out, str_format("-D__CUDA_ARCH_FAMILY_SPECIFIC__=%lu0", number));
    if (*suffix == 'a')
        strings_add(out, STRINGS(str_format("-D__CUDA_ARCH_SPECIFIC__=%lu0", number),
                                 str_format("-D__CUDA_ARCH_FEAT_SM%lu_ALL", number)));
}

/* NVRTC takes each option as one word, and has one kind of include path. */
static void add_preprocessor_option(const compiler_option *option, request *out) {
    if (str_equal(option->name, "-include"))
        PUSH(out->options, str_format("--pre-include=%s", path_real(option->value)));
    else if (str_equal(option->name, "-isystem"))
        PUSH(out->options, str_format("-I%s", option->value));
    else
        PUSH(out->options, str_format("%s%s", option->name, option->value));
    strings_add(&out->preprocessor, STRINGS(option->name, option->value));
}

static void add_option(const compiler_option *option, request *out) {
    if (str_equal(option->name, "-o")) {
        out->output = option->value;
    } else if (str_equal(option->name, "-MF")) {
        out->depfile = option->value;
    } else if (*option->name != '-') {
        out->source = option->name;
    } else if (option_is_for_preprocessor(option)) {
        add_preprocessor_option(option, out);
    } else if (option->role != ROLE_OUTPUT && option->role != ROLE_DEPENDENCIES) {
        PUSH(out->options, option->value ? str_format("%s=%s", option->name, option->value)
                                         : option->words.at[0]);
    }
    if (str_equal(option->name, "-std"))
        PUSH(out->preprocessor, str_format("-std=%s", option->value));
    if (str_equal(option->name, "-arch") && str_starts(option->value, "compute_"))
        add_architecture_macros(option->value + strlen("compute_"), &out->preprocessor);
}

static bool read_request(strings words, request *out) {
    compiler_options options = {0};
    strings files = {0};
    *out = (request){.source = "", .output = ""};
    TRY(compiler_options_parse(SYNTAX_NVCC, words, &options, &files));
    EACH(i, options)
        add_option(&options.at[i], out);
    return true;
}

static bool compile(const request *job) {
    span source;
    void *program;
    size_t size = 0;
    TRY(file_read(job->source, &source));
    if (nvrtc.nvrtcCreateProgram(&program,
                                 source.data + (span_starts(source, "\xef\xbb\xbf") ? 3 : 0),
                                 job->source, 0, NULL, NULL) != 0)
        return FAIL("NVRTC cannot start");
    bool ok = nvrtc.nvrtcCompileProgram(program, (int)job->options.count, job->options.at) == 0;
    nvrtc.nvrtcGetProgramLogSize(program, &size);
    char *log = mem_alloc(size + 1);
    nvrtc.nvrtcGetProgramLog(program, log);
    fputs(log, stderr);
    ok = ok && nvrtc.nvrtcGetPTXSize(program, &size) == 0;
    char *ptx = mem_alloc(size + 1);
    ok = ok && nvrtc.nvrtcGetPTX(program, ptx) == 0;
    nvrtc.nvrtcDestroyProgram(&program);
    return ok ? file_write(job->output, str_span(ptx))
              : FAIL("%s: NVRTC cannot compile it; it takes no host code and no system headers",
                     job->source);
}

static bool list_headers(const request *job, int major, int minor) {
    strings argv = {0};
    strings_add(&argv, STRINGS("gcc", "-x", "c++", "-std=c++17", "-undef", "-nostdinc", "-w", "-M",
                               "-MF", job->depfile, "-D__CUDACC__", "-D__CUDACC_RTC__",
                               "-D__LP64__", str_format("-D__CUDACC_VER_MAJOR__=%d", major),
                               str_format("-D__CUDACC_VER_MINOR__=%d", minor), job->source));
    strings_add(&argv, job->preprocessor);
    return process_run(argv, NULL) || FAIL_IN("cannot list the source's headers");
}

static bool run(const arguments *given) {
    const char *path = option_value(given, "--library");
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const char *missing = library ? kiln_dynlib_bind(library, nvrtc_imports, &nvrtc) : dlerror();
    int major = 0, minor = 0;
    if (missing)
        return FAIL("%s is no usable NVRTC: %s", path, missing);
    nvrtc.nvrtcVersion(&major, &minor);
    request job;
    TRY(read_request(given->operands, &job));
    TRY(compile(&job));
    return !job.depfile || list_headers(&job, major, minor);
}

static const command_option rtc_options[] = {
    {.name = "library", .value = "FILE", .required = true, .help = "the path of libnvrtc.so"},
    {0},
};

const command rtc_command = {
    .name = "rtc",
    .usage = "--library FILE -- NVCC_ARGUMENTS...",
    .summary = "Compile a source to PTX with NVRTC",
    .description = "FILE is libnvrtc.so. The arguments are those of `nvcc -ptx`.\n",
    .options = rtc_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
