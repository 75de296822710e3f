#include "flags.h"

#include "file.h"

#include <stdio.h>

bool flags_parse(recipe_draft *draft, option_syntax syntax, strings words, compiler_options *out) {
    strings files = {0};
    bool parsed = compiler_options_parse(syntax, words, out, &files);
    EACH(i, files)
        recipe_file(draft, files.at[i]);
    return parsed;
}

/* Why no tool gets the option: "" where that changes nothing, and NULL if tools do get it. */
static const char *reason_to_drop(const recipe_draft *draft, const compiler_option *option) {
    switch (option->role) {
    case ROLE_DEPENDENCIES: /* kiln keeps the list of headers itself */
        return "";
    case ROLE_PARALLELISM: /* each target is a job of Make's; with no number, -t starts another name
                            */
        return !option->value || is_digit(*option->value) ? "" : NULL;
    case ROLE_TARGET:
        return str_format("%s.targets chooses the architectures", draft->from->library);
    case ROLE_OUTPUT:
        return str_format("kiln chooses what each tool reads and writes. For separate compilation, "
                          "set %s.relocatable",
                          draft->from->library);
    case ROLE_LINK_TIME_OPTIMIZATION:
        return "kiln links finished code, with no link-time optimization";
    default:
        return NULL;
    }
}

/* Takes -MD and its like out of -Wp,a,b. As the preprocessor reads them, -MD and -MMD name a file.
 */
static void add_preprocessor_list(const compiler_option *option, compiler_options *out) {
    strings items = str_split(option->value, ","), kept = {0};
    EACH(i, items) {
        if (span_in(str_span(items.at[i]), " -MD -MMD -MF -MT -MQ "))
            i++;
        else if (!str_starts(items.at[i], "-M"))
            PUSH(kept, items.at[i]);
    }
    if (!kept.count)
        return;
    compiler_option rest = {
        .role = option->role, .name = option->name, .value = str_join(kept, ",")};
    PUSH(rest.words, str_format("-Wp,%s", rest.value));
    PUSH(*out, rest);
}

/* nvcc takes lists, as in -I a,b. In <name>.flags, which other compilers read too, a comma in a
 * macro's value or parameters is part of the macro. */
static bool is_list(option_syntax syntax, const compiler_option *option, bool for_all_vendors) {
    bool macro = option->role == ROLE_DEFINE || option->role == ROLE_UNDEFINE;
    if (macro && for_all_vendors)
        return option->value[strcspn(option->value, ",=(")] == ',';
    return syntax == SYNTAX_NVCC && (macro || option->role == ROLE_PREPROCESSOR);
}

static bool add_list(const compiler_option *option, compiler_options *out) {
    strings items = options_split_commas(option->value);
    if (option->role == ROLE_PREPROCESSOR && items.count > 1 && file_exists(option->value))
        return FAIL("nvcc cannot take the comma in the path '%s'; rename it, or link to it",
                    option->value);
    EACH(i, items)
        PUSH(*out, items.count == 1 ? *option
                                    : option_with_value(option->role, option->name, items.at[i]));
    return true;
}

static void watch_input(recipe_draft *draft, const compiler_option *option) {
    bool may_be_file = option->role == ROLE_TO_CLANG_CC1 && *option->value != '-' &&
                       file_exists(option->value) && !file_is_folder(option->value);
    if (option->role == ROLE_INPUT_FILE || may_be_file)
        recipe_file(draft, option->value);
}

typedef struct {
    recipe_draft *draft;
    option_syntax syntax;
    const char *origin; /* for messages */
    bool for_all_vendors;
} flag_list;

static bool add_options(const flag_list *list, strings words, library_flags *out) {
    compiler_options given = {0};
    if (!flags_parse(list->draft, list->syntax, words, &given))
        return FAIL_IN(list->origin);
    EACH(i, given) {
        const compiler_option *option = &given.at[i];
        const char *reason = reason_to_drop(list->draft, option);
        watch_input(list->draft, option);
        if (reason && *reason)
            PUSH(out->warnings, str_format("%s: ignoring %s: %s", list->origin,
                                           process_command_line(option->words), reason));
        if (reason)
            continue;
        if (str_equal(option->name, "-Wp,"))
            add_preprocessor_list(option, &out->options);
        else if (!is_list(list->syntax, option, list->for_all_vendors))
            PUSH(out->options, *option);
        else if (!add_list(option, &out->options))
            return FAIL_IN(list->origin);
    }
    return true;
}

static bool add_setting(recipe_draft *draft, option_syntax syntax, const char *name,
                        library_flags *out) {
    flag_list list = {.draft = draft,
                      .syntax = syntax,
                      .origin = str_format("%s.%s", draft->from->library, name),
                      .for_all_vendors = str_equal(name, "flags")};
    return add_options(&list, recipe_setting(draft, name), out);
}

static bool add_variable(recipe_draft *draft, option_syntax syntax, const char *name,
                         library_flags *out) {
    flag_list list = {.draft = draft, .syntax = syntax, .origin = name};
    if (!name)
        return true;
    return add_options(&list, options_split_file(str_span(recipe_environment(draft, name))), out);
}

/* The values of -Xcompiler are one command line of gcc's, which can have options files and -MD too.
 * It is written anew only if that changed it. */
static bool read_host_compiler_options(recipe_draft *draft, library_flags *flags) {
    flag_list list = {.draft = draft, .syntax = SYNTAX_GCC, .origin = "nvcc's -Xcompiler"};
    library_flags inner = {.warnings = flags->warnings};
    compiler_options others = {0};
    strings words = {0};
    EACH(i, flags->options) {
        if (flags->options.at[i].role != ROLE_TO_HOST_COMPILER) {
            PUSH(others, flags->options.at[i]);
            continue;
        }
        strings items = options_split_commas(flags->options.at[i].value);
        EACH(n, items)
            strings_add(&words, options_split_file(str_span(items.at[n])));
    }
    TRY(add_options(&list, words, &inner));
    flags->warnings = inner.warnings;
    strings kept = options_words(inner.options);
    if (str_equal(str_join(kept, "\n"), str_join(words, "\n")))
        return true;
    EACH(i, kept) {
        const char *quoted = str_replace(process_command_line(STRINGS(kept.at[i])), ",", "\\,");
        PUSH(others, option_with_value(ROLE_TO_HOST_COMPILER, "-Xcompiler", quoted));
    }
    flags->options = others;
    return true;
}

bool flags_read(recipe_draft *draft, const flag_sources *from, library_flags *out) {
    *out = (library_flags){0};
    TRY(add_variable(draft, from->syntax, from->before, out));
    TRY(add_setting(draft, from->syntax, "flags", out));
    TRY(add_setting(draft, from->syntax, from->setting, out));
    TRY(add_variable(draft, from->syntax, from->after, out));
    TRY(read_host_compiler_options(draft, out));
    return macros_settle(&out->options, &out->macros);
}

static bool add_header(recipe_draft *draft, const char *name, span text, strings *argv) {
    const char *path = str_format("%s/%s", path_folder(draft->path), name);
    if (!text.size || !*draft->path) /* a draft with no path only asks which tools there are */
        return true;
    TRY(file_update(path, text));
    recipe_file(draft, path);
    strings_add(argv, STRINGS("-include", path));
    return true;
}

bool flags_add_to_front_end(recipe_draft *draft, const library_flags *flags, strings *argv) {
    strings pairs = {0};
    if (!settings_parse_config(recipe_text(draft, "config"), &pairs))
        return FAIL_IN(str_format("%s.config", draft->from->library));
    TRY(add_header(draft, "macros.h", buf_span(&flags->macros), argv));
    TRY(add_header(draft, "config.h", toolchain_defines(pairs), argv));
    strings_add(argv, STRINGS("-I", str_format("%s/share/kiln/include/device", process_prefix())));
    recipe_environment(draft, "CPATH");
    recipe_environment(draft, "CPLUS_INCLUDE_PATH");
    strings_add(argv, options_words(flags->options));
    return true;
}

void flags_warn(strings warnings) {
    EACH(i, warnings)
        fprintf(stderr, "kiln: warning: %s\n", warnings.at[i]);
}

bool flags_is_first_of_vendor(const recipe_draft *draft, const build_target *target) {
    EACH(i, draft->from->targets)
        if (draft->from->targets.at[i].target.vendor == target->target.vendor)
            return str_equal(draft->from->targets.at[i].name, target->name);
    return true;
}

bool toolchain_add_flags(recipe_draft *draft, const char *vendor_flags, strings *argv) {
    library_flags flags;
    TRY(flags_read(draft, &(flag_sources){.syntax = SYNTAX_GCC, .setting = vendor_flags}, &flags));
    flags_warn(flags.warnings);
    return flags_add_to_front_end(draft, &flags, argv);
}

/* Flags that cannot be read stop the front end's recipe, which says why. */
strings toolchain_code_flags(recipe_draft *draft, const char *vendor_flags) {
    library_flags flags;
    strings kept = {0};
    flags_read(draft, &(flag_sources){.syntax = SYNTAX_GCC, .setting = vendor_flags}, &flags);
    EACH(i, flags.options)
        if (!option_is_for_preprocessor(&flags.options.at[i]))
            strings_add(&kept, flags.options.at[i].words);
    return kept;
}

bool toolchain_wants_werror(recipe_draft *draft) {
    return settings_is_on(recipe_text(draft, "werror"));
}

bool toolchain_note_werror(recipe_draft *draft) {
    bool wanted = toolchain_wants_werror(draft);
    recipe_put(draft, "werror", STRINGS(wanted ? "1" : ""));
    return wanted;
}

bool toolchain_is_relocatable(recipe_draft *draft) {
    return settings_is_on(recipe_text(draft, "relocatable"));
}

const char *toolchain_skip_hint(const build_target *target) {
    return str_format("%sTo build without this vendor, say so: make KILN_SKIP=%s",
                      targets_suggestion(target->name), kiln_vendor_name(target->target.vendor));
}
