/* The kiln command: parses the command line, and turns a failure into a message and a status. */
#include "process.h"
#include "command.h"
#include "file.h"

#include <stdio.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static const command *const commands[] = {&rewrite_command, &pack_command,
                                          &inspect_command, &extract_command,
                                          &verify_command,  &select_command,
                                          &diff_command,    &doctor_command,
                                          &split_command,   &merge_command,
                                          &export_command,  &tune_command,
                                          &plan_command,    &configure_command,
                                          &front_command,   &assemble_command,
                                          &types_command,   &link_command,
                                          &module_command,  &embed_command,
                                          &rtc_command,     &compile_commands_command};

static bool misused;

bool command_misused(void) {
    misused = true;
    return false;
}

static void print_overview(FILE *out) {
    fputs("usage: kiln COMMAND [ARGUMENTS]\n       kiln --print-makefile | --version | "
          "--help\n\nBuilds GPU kernels ahead of time and embeds them in programs.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (i && commands[i]->build_step && !commands[i - 1]->build_step)
            fputs("\nSteps that the Make rules run (V=1 shows how):\n", out);
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\n`kiln COMMAND --help` says more. Exit status: 0 success, 1 bad input or a failed "
          "check,\n2 bad usage.\n",
          out);
}

static bool parse_option(const command *which, strings words, size_t *at, arguments *out) {
    const char *word = words.at[*at], *equals = strchr(word, '=');
    bool short_output = str_starts(word, "-o");
    const char *name = short_output ? "--output" : equals ? str_slice(word, equals) : word;
    const char *value = short_output ? (word[2] ? word + 2 : NULL) : equals ? equals + 1 : NULL;
    bool takes_value = strstr(which->options, str_format(" %s=", name));
    if (!takes_value && (value || !span_in(str_span(name), which->options)))
        return FAIL("unknown option '%s'", word);
    if (takes_value && !value && *at + 1 == words.count)
        return FAIL("%s needs a value", word);
    strings option = {0};
    strings_add(&option, STRINGS(name, value ? value : takes_value ? words.at[++*at] : ""));
    PUSH(out->options, option);
    return true;
}

static bool parse(const command *which, strings words, arguments *out) {
    bool options_ended = false;
    EACH(i, words) {
        if (!options_ended && str_equal(words.at[i], "--"))
            options_ended = true;
        else if (!options_ended && words.at[i][0] == '-' && words.at[i][1])
            TRY(parse_option(which, words, &i, out));
        else
            PUSH(out->operands, words.at[i]);
    }
    strings known = str_split(which->options, " ");
    EACH(i, known) {
        const char *name = str_slice(known.at[i], known.at[i] + strcspn(known.at[i], "="));
        const char *value = option_value(out, name);
        if (str_ends(known.at[i], "!") && (!value || !*value))
            return FAIL("%s is required", str_equal(name, "--output") ? "-o" : name);
    }
    if (out->operands.count > which->most)
        return FAIL("unexpected argument '%s'", out->operands.at[which->most]);
    return out->operands.count >= which->least || FAIL("an argument is missing");
}

static bool is_help(const char *word) {
    return str_equal(word, "--help") || str_equal(word, "-h");
}

static int run_command(const command *which, strings words) {
    for (size_t i = 0; i < words.count && !str_equal(words.at[i], "--"); i++) {
        if (is_help(words.at[i])) {
            printf("usage: kiln %s %s\n\n%s.\n\n%s", which->name, which->usage, which->summary,
                   which->help);
            return 0;
        }
    }
    arguments given = {0};
    if (parse(which, words, &given) ? which->run(&given) : command_misused())
        return 0;
    fprintf(stderr, "kiln: %s\n", fail_message());
    if (misused)
        fprintf(stderr, "usage: kiln %s %s\n", which->name, which->usage);
    return misused ? EXIT_USAGE : EXIT_FAILED;
}

static int print_makefile(void) {
    const char *path = str_format("%s/share/kiln/kiln.mk", process_prefix());
    if (!file_exists(path)) {
        fprintf(
            stderr,
            "kiln: %s is missing; install kiln with `make install`, not by copying the program\n",
            path);
        return EXIT_FAILED;
    }
    puts(str_replace(path, " ", "\\ ")); /* as `include` wants it */
    return 0;
}

static int run(strings words) {
    const char *first = words.count ? words.at[0] : "";
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (str_equal(first, commands[i]->name))
            return run_command(commands[i], (strings){words.at + 1, words.count - 1});
    if (str_equal(first, "--print-makefile"))
        return print_makefile();
    if (str_equal(first, "--version")) {
        puts("kiln " KILN_VERSION);
        return 0;
    }
    bool help = is_help(first) || str_equal(first, "help");
    if (!help && *first)
        fprintf(stderr, "kiln: unknown command '%s'\n", first);
    print_overview(help ? stdout : stderr);
    return help ? 0 : EXIT_USAGE;
}

int main(int argc, char **argv) {
    kiln_enable_smallest();
    int status = run((strings){(const char **)argv + 1, argc ? (size_t)argc - 1 : 0});
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("kiln: cannot write to standard output");
        status = EXIT_FAILED;
    }
    mem_release_all();
    return status;
}
