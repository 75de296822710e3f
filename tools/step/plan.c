/* `settings` and `plan` run while Make reads kiln.mk. Neither writes a file, which is what lets
 * `make -n` write nothing, and neither needs a toolchain, so `make clean` works anywhere. */
#include "command.h"

#include "make_rules.h"
#include "misspelt.h"
#include "setting_table.h"

#include <stdio.h>

/* $(shell) turns line ends into blanks, so kiln.mk asks for this mark in their place. No other text
 * can be taken for it, since a '$' of the user's is always doubled. */
#define LINE_END_MARK " $n"

// clang-format off
#define FOR_EVAL_OPTION {.name = "for-eval", .help = "mark the line ends, as kiln.mk needs them"}
// clang-format on

static void print(const arguments *given, const char *text) {
    const char *line_end = option_value(given, "--for-eval") ? LINE_END_MARK : "\n";
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        fwrite(text, 1, (size_t)(end - text), stdout);
        fputs(line_end, stdout);
    }
}

static bool plan(const arguments *given) {
    static char room[1 << 16]; /* as much as a pipe holds */
    setvbuf(stdout, room, _IOFBF, sizeof room);
    make_variables all = variables_parse(given->operands);
    make_rules rules = make_rules_write(&all, option_value(given, "--dry-run") != NULL);
    strings_add(&rules.warnings, misspelt_warnings(&all));
    EACH(i, rules.warnings)
        fprintf(stderr, "kiln: warning: %s\n", rules.warnings.at[i]);
    print(given, buf_str(&rules.text));
    print(given, "\nkiln.planned := yes\n");
    return true;
}

static void write_for_make(buffer *out) {
    strings patterns = {0};
    for (size_t i = 0; i < setting_count; i++) {
        const setting *next = &setting_table[i];
        if (next->scope != SCOPE_ENVIRONMENT)
            PUSH(patterns, str_format("%s%s", setting_is_global(next) ? "" : "%.", next->name));
    }
    buf_format(out, "kiln.settings := %s\nkiln.environment := %s\n", str_join(patterns, " "),
               str_join(setting_environment(), " "));
}

static const char *list_for_cmake(const setting *which) {
    if (setting_is_global(which))
        return "variables";
    if (!setting_is_for_library(which))
        return NULL;
    if (which->kind == SETTING_FILES)
        return "files";
    return which->kind == SETTING_SWITCH ? "switches" : "keywords";
}

static void write_for_cmake(buffer *out) {
    for (size_t i = 0; i < setting_count; i++) {
        const setting *next = &setting_table[i];
        if (list_for_cmake(next))
            buf_format(out, "list(APPEND kiln_%s %s)\n", list_for_cmake(next),
                       str_upper(next->name));
        if (next->kind == SETTING_FLAGS || next->kind == SETTING_COMMAND)
            buf_format(out, "list(APPEND kiln_shell_settings %s)\n", next->name);
    }
}

static const char *steps_of(const setting *which) {
    strings names = {0};
    for (int kind = 0; kind < STEP_KIND_COUNT; kind++)
        if (which->steps & 1U << kind)
            PUSH(names, step_name((step_kind)kind));
    return str_join(names, ", ");
}

static void write_table(buffer *out, bool global) {
    static const char *const prefixes[] = {[SCOPE_LIBRARY] = "<name>.",
                                           [SCOPE_LIBRARY_OR_SOURCE] = "<name>[.<source>].",
                                           [SCOPE_SOURCE] = "<name>.<source>.",
                                           [SCOPE_BUILD] = "",
                                           [SCOPE_ENVIRONMENT] = ""};
    buf_text(out, "| variable | meaning | steps that read it |\n|---|---|---|\n");
    for (size_t i = 0; i < setting_count; i++) {
        const setting *next = &setting_table[i];
        if (setting_is_global(next) == global)
            buf_format(out, "| `%s%s` | %s | %s |\n", prefixes[next->scope], next->name, next->help,
                       steps_of(next));
    }
}

static bool list_settings(const arguments *given) {
    const char *format = option_value(given, "--format");
    buffer text = {0};
    if (!format || str_equal(format, "markdown")) {
        write_table(&text, false);
        buf_char(&text, '\n');
        write_table(&text, true);
    } else if (str_equal(format, "make")) {
        write_for_make(&text);
    } else if (str_equal(format, "cmake")) {
        write_for_cmake(&text);
    } else {
        fail_set("--format is '%s'; use markdown, make or cmake", format);
        return command_misused();
    }
    print(given, buf_str(&text));
    return true;
}

static const command_option plan_options[] = {
    {.name = "dry-run", .help = "Make has -n, -q or -t, so no rule may write a file"},
    FOR_EVAL_OPTION,
    {0},
};

const command plan_command = {
    .name = "plan",
    .usage = "[--dry-run] VARIABLE=VALUE...",
    .summary = "Print the Make rules that build the libraries",
    .description = "The variables are those of a Makefile, such as KILN_LIBS=demo "
                   "demo.sources=a.cu\ndemo.targets=sm_90. `make kiln-plan` passes your own.\n",
    .options = plan_options,
    .most_operands = SIZE_MAX,
    .run = plan,
};

static const command_option settings_options[] = {
    {.name = "format", .value = "FORMAT", .help = "markdown (the default), make or cmake"},
    FOR_EVAL_OPTION,
    {0},
};

const command settings_command = {
    .name = "settings",
    .usage = "[--format FORMAT]",
    .summary = "List the variables that a Makefile can set",
    .options = settings_options,
    .run = list_settings,
};
