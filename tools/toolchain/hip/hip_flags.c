#include "hip_flags.h"

#include "file.h"

bool hip_read_flags(recipe_draft *draft, library_flags *out) {
    static const flag_sources sources = {
        .syntax = SYNTAX_GCC, .setting = "hip_flags", .after = HIPCC_FLAGS_VARIABLE};
    recipe_put(draft, "unset", STRINGS(sources.after));
    return flags_read(draft, &sources, out);
}

/* What clang would run for the device. */
typedef struct {
    bool refused;
    strings compiler, linker;
} device_jobs;

/* Each job is a line of quoted words. The names of temporary files differ from run to run. */
static device_jobs ask_clang(const found_clang *clang, strings mode, compiler_options options) {
    strings argv = {0};
    buffer output = {0};
    strings_add(&argv, STRINGS(clang->path, "-###", "-nogpulib", "-O3", "-c"));
    strings_add(&argv, mode);
    strings_add(&argv, options_words(options));
    PUSH(argv, "/dev/null");
    device_jobs jobs = {.refused = !process_run(argv, &output)};
    strings lines = str_split(buf_str(&output), "\n");
    EACH(i, lines) {
        if (!str_starts(lines.at[i], " \"")) {
            /* Before clang 18, -### ends with status 0 after an error. */
            jobs.refused = jobs.refused || strstr(lines.at[i], ": error: ");
            continue;
        }
        strings words = options_split_file(str_span(lines.at[i]));
        bool compiles = strings_have(words, "-cc1"), links = strings_have(words, "elf64_amdgpu");
        for (size_t n = 1; (compiles || links) && n < words.count; n++)
            if (!str_starts(path_base(words.at[n]), "null-"))
                strings_add(compiles ? &jobs.compiler : &jobs.linker, STRINGS(words.at[n]));
    }
    return jobs;
}

static device_jobs jobs_for_source(const found_clang *clang, const build_target *target,
                                   compiler_options options) {
    return ask_clang(clang,
                     STRINGS("-x", "hip", str_format("--offload-arch=%s", target->name),
                             "--cuda-device-only", "-nogpuinc", "-fuse-cuid=none"),
                     options);
}

static bool back_end_takes(const found_clang *clang, const build_target *target,
                           compiler_options options) {
    return !ask_clang(clang,
                      STRINGS("--target=amdgcn-amd-amdhsa", str_format("-mcpu=%s", target->name),
                              "-x", "ir"),
                      options)
                .refused;
}

static bool needs_asking(const compiler_option *option) {
    return option->role == ROLE_CODE || option->role == ROLE_TO_DEVICE_COMPILER;
}

static compiler_options without(compiler_options options, size_t index) {
    compiler_options rest = {0};
    EACH(i, options)
        if (i != index)
            PUSH(rest, options.at[i]);
    return rest;
}

/* Leaves out each option without which the device's job is the same, such as -march=native. */
static compiler_options drop_host_options(const found_clang *clang, const build_target *target,
                                          compiler_options options, strings whole_job) {
    const char *whole = str_join(whole_job, "\n");
    for (size_t i = options.count; i--;) {
        if (!needs_asking(&options.at[i]))
            continue;
        compiler_options rest = without(options, i);
        device_jobs jobs = jobs_for_source(clang, target, rest);
        if (!jobs.refused && str_equal(str_join(jobs.compiler, "\n"), whole))
            options = rest;
    }
    return options;
}

/* A flag that clang does not know is hipcc's own, or a mistake that the front end will report. */
static compiler_options drop_refused(const found_clang *clang, const build_target *target,
                                     compiler_options options, strings *warnings) {
    compiler_options kept = {0};
    EACH(i, options) {
        PUSH(kept, options.at[i]);
        if (!jobs_for_source(clang, target, kept).refused)
            continue;
        kept.count--;
        PUSH(*warnings, str_format("%s does not take %s for %s, so AMD's back end does not get it",
                                   path_base(clang->path),
                                   process_command_line(options.at[i].words), target->name));
    }
    return kept;
}

/* -Xclang passes one word, so an option of cc1's and its value are two of them. These load or link
 * a file, which must happen once. */
static bool is_cc1_input(compiler_options options, size_t index) {
    static const char names[] = " -load -mlink-bitcode-file -mlink-builtin-bitcode -include ";
    const compiler_option *earlier = index ? &options.at[index - 1] : NULL;
    if (span_in(str_span(options.at[index].value), names))
        return true;
    return earlier && earlier->role == ROLE_TO_CLANG_CC1 &&
           span_in(str_span(earlier->value), names);
}

/* The options that can matter after the front end, with -Xarch_device taken off. */
static compiler_options for_back_end(compiler_options options) {
    compiler_options kept = {0};
    strings files = {0};
    EACH(i, options) {
        compiler_options inner = {0};
        compiler_option option = options.at[i];
        if (option.role == ROLE_TO_DEVICE_COMPILER &&
            compiler_options_parse(SYNTAX_GCC, STRINGS(option.value), &inner, &files) &&
            inner.count)
            option = inner.at[0];
        bool to_cc1 = option.role == ROLE_TO_CLANG_CC1 && !is_cc1_input(options, i);
        if (option.role == ROLE_CODE || option.role == ROLE_BACK_END ||
            option.role == ROLE_MESSAGES || to_cc1)
            PUSH(kept, option);
    }
    return kept;
}

hip_later_flags hip_flags_after_front_end(const found_clang *clang, const build_target *target,
                                          compiler_options options) {
    hip_later_flags out = {0};
    compiler_options relevant = {0};
    bool ask = false;
    EACH(i, options) {
        option_role role = options.at[i].role;
        if (option_is_for_preprocessor(&options.at[i]) || role == ROLE_FRONT_END ||
            role == ROLE_INPUT_FILE)
            continue;
        PUSH(relevant, options.at[i]);
        ask = ask || role != ROLE_MESSAGES;
    }
    if (ask) {
        device_jobs jobs = jobs_for_source(clang, target, relevant);
        if (jobs.refused) {
            relevant = drop_refused(clang, target, relevant, &out.warnings);
            jobs = jobs_for_source(clang, target, relevant);
        }
        device_jobs plain = jobs_for_source(clang, target, (compiler_options){0});
        out.linker = options_added(plain.linker, jobs.linker);
        relevant = drop_host_options(clang, target, relevant, jobs.compiler);
    }
    relevant = for_back_end(relevant);
    bool takes_all = !ask || back_end_takes(clang, target, relevant);
    EACH(i, relevant) {
        compiler_option *option = &relevant.at[i];
        if (takes_all || back_end_takes(clang, target, (compiler_options){option, 1}))
            strings_add(option->role == ROLE_MESSAGES ? &out.messages : &out.code, option->words);
        else
            PUSH(out.warnings, str_format("%s reaches only the front end for %s: clang does not "
                                          "take it with LLVM IR",
                                          process_command_line(option->words), target->name));
    }
    return out;
}
