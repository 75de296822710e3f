/* The manual pages, in roff. */
#include "manuals.h"

#include "completion.h"
#include "file.h"
#include "options.h"

/* One line of text. What stands between backquotes is set in bold. */
static const char *roff(const char *text) {
    buffer out = {0};
    bool bold = false;
    if (*text == '.')
        buf_text(&out, "\\&");
    for (; *text; text++) {
        if (*text == '`') {
            bold = !bold;
            buf_text(&out, bold ? "\\fB" : "\\fR");
        } else if (*text == '\\') {
            buf_text(&out, "\\e");
        } else if (*text == '-') {
            buf_text(&out, "\\-");
        } else if (*text == '\'') {
            buf_text(&out, "\\(aq");
        } else {
            buf_char(&out, *text);
        }
    }
    return buf_str(&out);
}

/* An indented line keeps its layout, and the others are filled. */
static void add_prose(buffer *out, const char *text) {
    strings lines = str_split(text, "\n");
    EACH(i, lines)
        buf_format(out, lines.at[i][0] == ' ' ? ".nf\n%s\n.fi\n" : "%s\n", roff(lines.at[i]));
}

static void add_item(buffer *out, const char *label, const char *text) {
    buf_format(out, ".TP\n\\fB%s\\fR\n%s\n", roff(label), roff(text));
}

static buffer start_page(const char *name, const char *summary, const char *date) {
    buffer out = {0};
    buf_format(&out, ".TH %s 1 %s \"kiln " KILN_VERSION "\" \"kiln manual\"\n.nh\n.ad l\n",
               str_upper(name), date);
    buf_format(&out, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n", roff(name), roff(summary));
    return out;
}

static bool finish_page(buffer *page, const char *share, const char *name) {
    buf_text(page, ".PP\nThe full manual is in \\fIshare/doc/kiln\\fR, beside the folder that "
                   "holds the program.\n");
    return file_write(str_format("%s/man/man1/%s.1", share, name), buf_span(page));
}

static bool write_command_page(const command *which, const char *share, const char *date) {
    const char *name = str_format("kiln-%s", which->name);
    buffer page = start_page(name, which->summary, date);
    add_prose(&page, str_format("kiln %s %s", which->name, which->usage));
    if (which->description) {
        buf_text(&page, ".SH DESCRIPTION\n");
        add_prose(&page, which->description);
    }
    if (which->options)
        buf_text(&page, ".SH OPTIONS\n");
    for (size_t i = 0; i < options_count(which); i++)
        add_item(&page, help_option_label(&which->options[i]), which->options[i].help);
    if (which->notes) {
        buf_text(&page, ".SH NOTES\n");
        add_prose(&page, which->notes);
    }
    buf_text(&page, ".SH SEE ALSO\n.BR kiln (1)\n");
    return finish_page(&page, share, name);
}

static bool write_overview_page(command_list commands, const char *share, const char *date) {
    buffer page = start_page("kiln", HELP_SUMMARY, date);
    buf_format(&page, "kiln COMMAND [ARGUMENTS]\n.br\n%s\n.SH COMMANDS\n",
               roff("kiln --print-makefile | --version | --help"));
    EACH(i, commands)
        add_item(&page, commands.at[i]->name, commands.at[i]->summary);
    buf_text(&page, ".SH EXIT STATUS\n" HELP_EXIT_STATUS "\n.SH SEE ALSO\n");
    EACH(i, commands)
        buf_format(&page, ".BR kiln\\-%s (1)%s\n", roff(commands.at[i]->name),
                   i + 1 < commands.count ? "," : "");
    return finish_page(&page, share, "kiln");
}

static bool run(const arguments *given) {
    const char *share = option_value(given, "--output");
    const char *date = option_value(given, "--date");
    command_list commands = help_all_commands();
    EACH(i, commands)
        TRY(write_command_page(commands.at[i], share, date));
    TRY(write_overview_page(commands, share, date));
    TRY(file_write(str_format("%s/bash-completion/completions/kiln", share),
                   completion_for_bash(commands)));
    TRY(file_write(str_format("%s/zsh/site-functions/_kiln", share), completion_for_zsh(commands)));
    return file_write(str_format("%s/fish/vendor_completions.d/kiln.fish", share),
                      completion_for_fish(commands));
}

static const command_option manuals_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .required = true,
     .help = "an installation's share folder"},
    {.name = "date", .value = "DATE", .required = true, .help = "the pages' date, as YYYY-MM-DD"},
    {0},
};

const command manuals_command = {
    .name = "manuals",
    .usage = "-o DIR --date DATE",
    .summary = "Write the manual pages and the shells' completions",
    .options = manuals_options,
    .run = run,
};
