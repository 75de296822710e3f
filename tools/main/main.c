/* The kiln command: finds the subcommand, and turns a failure into a message and a status. */
#include "file.h"
#include "help.h"
#include "manuals.h"
#include "options.h"
#include "process.h"

#include <stdio.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static int report_failure(const command *which, bool misused) {
    fprintf(stderr, "kiln: %s\n", fail_message());
    if (!misused)
        return EXIT_FAILED;
    fprintf(stderr, "usage: kiln %s %s\n", which->name, which->usage);
    return EXIT_USAGE;
}

/* argv[0] is the subcommand's name. */
static int run_command(const command *which, int argc, char **argv) {
    arguments given = {0};
    if (options_ask_for_help(argc, argv)) {
        help_print_command(which);
        return 0;
    }
    if (!options_parse(which, argc, argv, &given))
        return report_failure(which, true);
    if (!which->run(&given))
        return report_failure(which, command_was_misused());
    return 0;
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

static int run(int argc, char **argv) {
    const char *first = argc > 1 ? argv[1] : "";
    command_list commands = help_all_commands();
    PUSH(commands, &manuals_command);
    EACH(i, commands) {
        if (str_equal(first, commands.at[i]->name))
            return run_command(commands.at[i], argc - 1, argv + 1);
    }
    if (str_equal(first, "--print-makefile"))
        return print_makefile();
    if (str_equal(first, "--version")) {
        puts("kiln " KILN_VERSION);
        return 0;
    }
    bool help = options_is_help(first) || str_equal(first, "help");
    if (!help && *first)
        fprintf(stderr, "kiln: unknown command '%s'\n", first);
    help_print_overview(help ? stdout : stderr);
    return help ? 0 : EXIT_USAGE;
}

int main(int argc, char **argv) {
    kiln_enable_smallest();
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("kiln: cannot write to standard output");
        status = EXIT_FAILED;
    }
    mem_release_all();
    return status;
}
