#include "completion.h"

#include "options.h"

#define GLOBAL_OPTIONS "--help --version --print-makefile"

/* All three shells read this alike. */
static const char *quoted(const char *text) {
    return str_format("'%s'", str_replace(str_replace(text, "\\", ""), "'", "'\"'\"'"));
}

static const char *option_words(const command *which) {
    buffer words = {0};
    buf_text(&words, "--help");
    for (size_t i = 0; i < options_count(which); i++) {
        if (which->options[i].letter)
            buf_format(&words, " -%c", which->options[i].letter);
        buf_format(&words, " --%s", which->options[i].name);
    }
    return buf_str(&words);
}

span completion_for_bash(command_list commands) {
    buffer out = {0};
    buf_text(&out, "_kiln() {\n"
                   "    local word=${COMP_WORDS[COMP_CWORD]} choices=\n"
                   "    if ((COMP_CWORD == 1)); then\n"
                   "        choices='");
    EACH(i, commands)
        buf_format(&out, "%s ", commands.at[i]->name);
    buf_text(&out, GLOBAL_OPTIONS "'\n"
                                  "    elif [[ $word == -* ]]; then\n"
                                  "        case ${COMP_WORDS[1]} in\n");
    EACH(i, commands)
        buf_format(&out, "        %s) choices='%s' ;;\n", commands.at[i]->name,
                   option_words(commands.at[i]));
    buf_text(&out, "        esac\n"
                   "    fi\n"
                   "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
                   "}\n"
                   "complete -o default -F _kiln kiln\n");
    return buf_span(&out);
}

span completion_for_zsh(command_list commands) {
    buffer out = {0};
    buf_text(&out, "#compdef kiln\nlocal -a subcommands=(\n");
    EACH(i, commands)
        buf_format(&out, "    %s\n",
                   quoted(str_format("%s:%s", commands.at[i]->name, commands.at[i]->summary)));
    buf_text(&out, ")\n"
                   "if ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then\n"
                   "    compadd -- " GLOBAL_OPTIONS "\n"
                   "elif ((CURRENT == 2)); then\n"
                   "    _describe command subcommands\n"
                   "elif [[ $PREFIX == -* ]]; then\n"
                   "    case $words[2] in\n");
    EACH(i, commands)
        buf_format(&out, "    %s) compadd -- %s ;;\n", commands.at[i]->name,
                   option_words(commands.at[i]));
    buf_text(&out, "    esac\nelse\n    _files\nfi\n");
    return buf_span(&out);
}

static void add_fish_options(buffer *out, const char *condition, const char *words) {
    const char *flags = str_replace(str_format(" %s", words), " -", " -o ");
    buf_format(out, "complete -c kiln -n %s%s\n", quoted(condition),
               str_replace(flags, " -o -", " -l "));
}

span completion_for_fish(command_list commands) {
    buffer out = {0};
    add_fish_options(&out, "__fish_use_subcommand", GLOBAL_OPTIONS);
    EACH(i, commands) {
        const command *which = commands.at[i];
        buf_format(&out, "complete -c kiln -n __fish_use_subcommand -f -a %s -d %s\n", which->name,
                   quoted(which->summary));
        add_fish_options(&out, str_format("__fish_seen_subcommand_from %s", which->name),
                         option_words(which));
    }
    return buf_span(&out);
}
