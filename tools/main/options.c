#include "options.h"

#include <getopt.h>

/* What getopt_long returns for an operand, and for the first option of a table. */
enum { OPERAND = 1, FIRST_OPTION = 256 };

size_t options_count(const command *which) {
    size_t count = 0;
    while (which->options && which->options[count].name)
        count++;
    return count;
}

bool options_is_help(const char *word) {
    return str_equal(word, "--help") || str_equal(word, "-h");
}

bool options_ask_for_help(int argc, char **argv) {
    for (int i = 1; i < argc && !str_equal(argv[i], "--"); i++) {
        if (options_is_help(argv[i]))
            return true;
    }
    return false;
}

static int code_of(const command *which, size_t index) {
    char letter = which->options[index].letter;
    return letter ? letter : FIRST_OPTION + (int)index;
}

static const command_option *option_with_code(const command *which, int code) {
    for (size_t i = 0; i < options_count(which); i++) {
        if (code_of(which, i) == code)
            return &which->options[i];
    }
    return NULL;
}

static bool check_complete(const command *which, const arguments *given) {
    for (size_t i = 0; i < options_count(which); i++) {
        const command_option *option = &which->options[i];
        const char *name = str_format("--%s", option->name);
        const char *value = option_value(given, name);
        if (option->required && (!value || !*value))
            return FAIL("%s is required",
                        option->letter ? str_format("-%c", option->letter) : name);
    }
    if (given->operands.count > which->most_operands)
        return FAIL("unexpected argument '%s'", given->operands.at[which->most_operands]);
    if (given->operands.count < which->least_operands)
        return FAIL("an argument is missing");
    return true;
}

bool options_parse(const command *which, int argc, char **argv, arguments *out) {
    size_t count = options_count(which);
    struct option *table = mem_alloc((count + 1) * sizeof *table);
    /* The '-' keeps operands in their places, whatever POSIXLY_CORRECT says. */
    const char *letters = "-:";
    for (size_t i = 0; i < count; i++) {
        const command_option *option = &which->options[i];
        table[i] = (struct option){.name = option->name,
                                   .has_arg = option->value ? required_argument : no_argument,
                                   .val = code_of(which, i)};
        if (option->letter)
            letters = str_format("%s%c%s", letters, option->letter, option->value ? ":" : "");
    }
    optind = 0;
    for (int at = 1, code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;
         at = optind) {
        const command_option *option = option_with_code(which, code);
        if (code == OPERAND) {
            PUSH(out->operands, optarg);
        } else if (option) {
            strings record = {0};
            PUSH(record, str_format("--%s", option->name));
            PUSH(record, option->value ? optarg : "");
            PUSH(out->options, record);
        } else if (code == ':') {
            return FAIL("%s needs a value", argv[at]);
        } else {
            return FAIL("unknown option '%s'", argv[at]);
        }
    }
    for (int i = optind; i < argc; i++)
        PUSH(out->operands, argv[i]);
    return check_complete(which, out);
}
