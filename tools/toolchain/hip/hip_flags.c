#include "hip_flags.h"

#include "file.h"
#include "hash.h"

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

/* Leaves out the temporary files, whose names differ from run to run, and the -aux- options, which
 * describe the host. */
static void add_job(strings words, strings *out) {
    for (size_t i = 1; i < words.count; i++) {
        if (str_starts(words.at[i], "-aux-"))
            i++;
        else if (!str_starts(path_base(words.at[i]), "null-"))
            PUSH(*out, words.at[i]);
    }
}

/* Each job is a line of quoted words. */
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
        if (strings_have(words, "-cc1"))
            add_job(words, &jobs.compiler);
        else if (strings_have(words, "elf64_amdgpu"))
            add_job(words, &jobs.linker);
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
    device_jobs jobs = ask_clang(
        clang,
        STRINGS("--target=amdgcn-amd-amdhsa", str_format("-mcpu=%s", target->name), "-x", "ir"),
        options);
    return !jobs.refused && jobs.compiler.count && !strings_have(jobs.compiler, "-emit-llvm-bc");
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
        if (!needs_asking(&options.at[i]) || strings_have(whole_job, options.at[i].words.at[0]))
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

/* It runs wherever IR is optimized, which for a source that is IR is in the back end. */
static void add_pass_plugin(const compiler_option *option, hip_later_flags *out) {
    span bytes = {0};
    strings_add(&out->others, option->words);
    if (file_read(option->value, &bytes))
        PUSH(out->identity,
             str_format("%s", kiln_hash_hex(kiln_hash_bytes(bytes.data, bytes.size)).text));
}

hip_later_flags hip_flags_after_front_end(const found_clang *clang, const build_target *target,
                                          compiler_options options) {
    hip_later_flags out = {0};
    compiler_options relevant = {0};
    bool ask = false;
    EACH(i, options) {
        option_role role = options.at[i].role;
        if (str_equal(options.at[i].name, "-fpass-plugin="))
            add_pass_plugin(&options.at[i], &out);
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
            strings_add(option->role == ROLE_MESSAGES ? &out.others : &out.code, option->words);
        else
            PUSH(out.warnings, str_format("%s reaches only the front end for %s: clang does not "
                                          "take it with LLVM IR",
                                          process_command_line(option->words), target->name));
    }
    return out;
}
