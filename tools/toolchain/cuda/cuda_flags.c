#include "cuda_flags.h"

#include "file.h"
#include "hash.h"
#include "search_path.h"

#define PROBE_SOURCE "kiln-probe.cu"
#define PROBE_OBJECT "kiln-probe.o"

static const flag_sources sources = {
    .syntax = SYNTAX_NVCC,
    .setting = "cuda_flags",
    .before = "NVCC_PREPEND_FLAGS",
    .after = "NVCC_APPEND_FLAGS",
};

const char *cuda_architecture(const char *kind, const kiln_target *target) {
    return str_format("%s_%u%.1s", kind, target->number, &target->suffix);
}

strings cuda_flag_variables(void) {
    strings names = {0};
    strings_add(&names, STRINGS(sources.before, sources.after));
    return names;
}

bool cuda_read_flags(recipe_draft *draft, library_flags *out) {
    recipe_put(draft, "unset", cuda_flag_variables());
    return flags_read(draft, &sources, out);
}

/* A line of --dryrun is "#$ " and then an assignment or a command for the shell. */
static strings words_of_command(const char *line) {
    strings words = options_split_file(str_span(line + strlen("#$ ")));
    EACH(i, words)
        if (str_equal(words.at[i], ">")) /* a wrapper around nvcc has added --threads */
            words.count = i;
    return words;
}

/* The first command that nvcc would run which has `word` in it. */
static bool ask_nvcc(const recipe_draft *draft, strings command, strings arguments,
                     const char *word, strings *out) {
    strings argv = {0};
    buffer output = {0};
    strings_add(&argv, command);
    PUSH(argv, "--dryrun");
    strings_add(&argv, arguments);
    process_result result = process_run_with(
        &(process_request){.argv = argv, .output = &output, .unset = cuda_flag_variables()});
    strings lines = str_split(buf_str(&output), "\n"), messages = {0};
    EACH(i, lines) {
        if (!str_starts(lines.at[i], "#$ ")) {
            PUSH(messages, lines.at[i]);
            continue;
        }
        *out = words_of_command(lines.at[i]);
        if (result == PROCESS_SUCCEEDED && strings_have(*out, word))
            return true;
    }
    return FAIL("nvcc refuses the flags of library '%s':\n%s", draft->from->library,
                str_join(messages, "\n"));
}

/* For a wrapper around nvcc that cannot do a dry run, and for flags that the compile will refuse.
 */
static strings guess_preprocessor(const char *host_compiler, strings command) {
    compiler_options options = {0};
    strings line = {0}, files = {0};
    strings_add(&line, STRINGS(*host_compiler ? host_compiler : "gcc", "-x", "c++"));
    compiler_options_parse(SYNTAX_NVCC, command, &options, &files);
    EACH(i, options)
        if (options.at[i].role == ROLE_PREPROCESSOR)
            strings_add(&line, STRINGS(options.at[i].name, options.at[i].value));
    return line;
}

void cuda_record_preprocessor(recipe_draft *draft, strings command) {
    strings line, preprocessor = {0};
    const char *host_compiler = recipe_environment(draft, "NVCC_CCBIN");
    if (!ask_nvcc(draft, command, STRINGS(PROBE_SOURCE), "-E", &line))
        line = guess_preprocessor(host_compiler, command);
    EACH(i, line)
        if (!str_equal(line.at[i], PROBE_SOURCE))
            PUSH(preprocessor, line.at[i]);
    recipe_program(draft, line.at[0]);
    toolchain_record_search_path(draft, preprocessor);
}

library_flags cuda_flags_for_nvrtc(library_flags flags) {
    library_flags out = {.macros = flags.macros};
    EACH(i, flags.options) {
        compiler_option option = flags.options.at[i];
        if (option.role == ROLE_TO_HOST_COMPILER || option.role == ROLE_HOST_COMPILER) {
            PUSH(out.warnings, str_format("ignoring %s: NVRTC runs no host compiler",
                                          process_command_line(option.words)));
        } else if (option_is_for_preprocessor(&option)) {
            PUSH(out.options, option_with_value(option.role, option.name, option.value));
        } else if (option.role != ROLE_HOST_CODE && option.role != ROLE_TO_PTXAS &&
                   option.role != ROLE_TO_DEVICE_LINKER) {
            PUSH(out.options, option);
        }
    }
    return out;
}

/* The flags for which nvcc must be asked, since they may be meant for a tool after the front end.
 */
static strings flags_for_later_tools(compiler_options options) {
    strings words = {0};
    EACH(i, options) {
        option_role role = options.at[i].role;
        if (role == ROLE_CODE || role == ROLE_TO_PTXAS || role == ROLE_TO_DEVICE_LINKER)
            strings_add(&words, options.at[i].words);
    }
    return words;
}

static strings with_options(strings nvcc, compiler_options options) {
    strings command = {0};
    strings_add(&command, nvcc);
    strings_add(&command, options_words(options));
    return command;
}

static const char *generate_code(const kiln_target *target) {
    return str_format("-gencode=arch=%s,code=%s", cuda_architecture("compute", target),
                      cuda_architecture("sm", target));
}

/* The words of a command of ptxas's that are the user's doing. */
static strings ptxas_arguments(strings line, const kiln_target *target) {
    const char *architecture = str_format("-arch=%s", cuda_architecture("sm", target));
    strings kept = {0};
    for (size_t i = 1; i < line.count; i++) {
        if (str_equal(line.at[i], "-o"))
            i++;
        else if (!str_equal(line.at[i], architecture) && !str_equal(line.at[i], "-m64") &&
                 !str_ends(line.at[i], "kiln-probe.ptx"))
            PUSH(kept, line.at[i]);
    }
    return kept;
}

bool cuda_ptxas_flags(recipe_draft *draft, strings nvcc, const build_target *target, strings *out) {
    library_flags flags;
    compiler_options options = {0};
    strings words = {0}, line;
    TRY(cuda_read_flags(draft, &flags));
    strings candidates = flags_for_later_tools(flags.options);
    if (candidates.count && !nvcc.count) {
        PUSH(flags.warnings,
             str_format("ignoring %s: only nvcc knows which of its flags are for ptxas, and there "
                        "is none; set %s.ptxas_flags",
                        process_command_line(candidates), draft->from->library));
    } else if (candidates.count) {
        TRY(ask_nvcc(draft, with_options(nvcc, flags.options),
                     STRINGS("-cubin", generate_code(&target->target), PROBE_SOURCE), "ptxas",
                     &line));
        words = ptxas_arguments(line, &target->target);
    }
    strings_add(&words, recipe_setting(draft, "ptxas_flags"));
    TRY(flags_parse(draft, SYNTAX_PTXAS, words, &options));
    EACH(i, options) {
        if (options.at[i].role == ROLE_TARGET || options.at[i].role == ROLE_OUTPUT)
            PUSH(flags.warnings,
                 str_format("ignoring ptxas's %s: kiln chooses its architecture and its output",
                            process_command_line(options.at[i].words)));
        else
            strings_add(out, options.at[i].words);
    }
    if (flags_is_first_of_vendor(draft, target))
        flags_warn(flags.warnings);
    return true;
}

void cuda_warn_of_ptxas_flags(const recipe_draft *draft, const build_target *target,
                              strings flags) {
    compiler_options options = {0};
    strings files = {0}, lost = {0};
    compiler_options_parse(SYNTAX_PTXAS, flags, &options, &files);
    EACH(i, options)
        if (options.at[i].role != ROLE_MESSAGES)
            strings_add(&lost, options.at[i].words);
    if (lost.count)
        flags_warn(STRINGS(str_format(
            "library '%s': the ptxas flags %s do not apply to %s, which the driver assembles with "
            "its own defaults; list the sm_ targets that need them",
            draft->from->library, process_command_line(lost), target->name)));
}

/* The words of a command of nvlink's, less those that name nvcc's own files and the host's linker.
 */
static strings nvlink_arguments(strings line) {
    strings kept = {0};
    for (size_t i = 1; i < line.count; i++) {
        if (span_in(str_span(line.at[i]), " -o --host-ccbin "))
            i++;
        else if (!str_starts(line.at[i], "--register-link-binaries"))
            PUSH(kept, line.at[i]);
    }
    return kept;
}

/* A library stands in a fingerprint by its contents. nvlink takes the first that it finds. */
static const char *identify_library(recipe_draft *draft, const char *name, strings folders) {
    span bytes;
    EACH(i, folders) {
        const char *path = str_format("%s/lib%s.a", folders.at[i], name);
        if (recipe_file(draft, path) && file_read(path, &bytes))
            return str_format("%s", kiln_hash_hex(kiln_hash_bytes(bytes.data, bytes.size)).text);
    }
    return name;
}

static strings identify_link(recipe_draft *draft, compiler_options options) {
    strings folders = {0}, identity = {0};
    EACH(i, options)
        if (str_equal(options.at[i].name, "-L"))
            strings_add(&folders, options_split_commas(options.at[i].value));
    EACH(i, options) {
        const compiler_option *option = &options.at[i];
        if (str_equal(option->name, "-l")) {
            strings names = options_split_commas(option->value);
            EACH(n, names)
                PUSH(identity, identify_library(draft, names.at[n], folders));
        } else if (option->role == ROLE_CODE) {
            strings_add(&identity, option->words);
        }
    }
    return identity;
}

bool cuda_nvlink_flags(recipe_draft *draft, strings nvcc, const build_target *target, strings *out,
                       strings *out_identity) {
    library_flags flags;
    compiler_options options = {0};
    strings plain, line;
    TRY(cuda_read_flags(draft, &flags));
    if (!nvcc.count || !flags_for_later_tools(flags.options).count)
        return true;
    strings arguments = STRINGS("-dlink", generate_code(&target->target), PROBE_OBJECT);
    TRY(ask_nvcc(draft, nvcc, arguments, "nvlink", &plain));
    TRY(ask_nvcc(draft, with_options(nvcc, flags.options), arguments, "nvlink", &line));
    strings added = options_added(nvlink_arguments(plain), nvlink_arguments(line));
    TRY(flags_parse(draft, SYNTAX_PTXAS, added, &options));
    /* nvcc adds the toolkit's own folders, where a library that the user names may be. */
    bool names_library = false;
    EACH(i, options)
        names_library = names_library || str_equal(options.at[i].name, "-l");
    EACH(i, plain)
        if (names_library && str_starts(plain.at[i], "-L"))
            TRY(flags_parse(draft, SYNTAX_PTXAS, STRINGS(plain.at[i]), &options));
    strings_add(out, options_words(options));
    strings_add(out_identity, identify_link(draft, options));
    return true;
}
