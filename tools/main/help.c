#include "help.h"

#include "options.h"
#include "steps.h"

enum { LINE_WIDTH = 100 };

command_list help_all_commands(void) {
    command_list all = {0};
    for (size_t i = 0; user_commands[i]; i++)
        PUSH(all, user_commands[i]);
    for (size_t i = 0; build_steps[i]; i++)
        PUSH(all, build_steps[i]);
    return all;
}

const char *help_option_label(const command_option *option) {
    const char *letter = option->letter ? str_format("-%c, ", option->letter) : "";
    const char *value = option->value ? str_format(" %s", option->value) : "";
    return str_format("%s--%s%s", letter, option->name, value);
}

static void print_summaries(FILE *out, const command *const *commands) {
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
}

void help_print_overview(FILE *out) {
    fputs("usage: kiln COMMAND [ARGUMENTS]\n"
          "       kiln --print-makefile | --version | --help\n\n" HELP_SUMMARY ".\n\nCommands:\n",
          out);
    print_summaries(out, user_commands);
    fputs("\nSteps that the Make rules run (V=1 shows how):\n", out);
    print_summaries(out, build_steps);
    fputs("\n`kiln COMMAND --help` describes one command.\n" HELP_EXIT_STATUS "\n", out);
}

/* Prints the words from `indent` on, which is where the cursor stands. */
static void print_wrapped(const char *text, int indent) {
    strings words = str_split(text, " ");
    int column = indent;
    EACH(i, words) {
        if (column > indent && column + (int)strlen(words.at[i]) >= LINE_WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        column += printf(" %s", words.at[i]);
    }
    putchar('\n');
}

static void print_options(const command *which) {
    int width = 0;
    for (size_t i = 0; i < options_count(which); i++) {
        int length = (int)strlen(help_option_label(&which->options[i]));
        if (length > width)
            width = length;
    }
    putchar('\n');
    for (size_t i = 0; i < options_count(which); i++) {
        int indent = printf("  %-*s ", width, help_option_label(&which->options[i]));
        print_wrapped(which->options[i].help, indent);
    }
}

void help_print_command(const command *which) {
    printf("usage: kiln %s %s\n\n%s.\n", which->name, which->usage, which->summary);
    if (which->description)
        printf("\n%s", which->description);
    if (which->options)
        print_options(which);
    if (which->notes)
        printf("\n%s", which->notes);
}
