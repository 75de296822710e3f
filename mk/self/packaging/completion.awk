# Writes a completion script from each command's --help text, in a file named after the command.
# Variable: shell, which is bash, zsh or fish.

# Capitals in a long option stand for something else, as in --max-KIND-growth.
function add_options(text,    option) {
    while (match(text, /[][ |,]--?[a-zA-Z][-a-zA-Z0-9]*/)) {
        option = substr(text, RSTART + 1, RLENGTH - 1)
        text = substr(text, RSTART + RLENGTH)
        if (option !~ /^--.*[A-Z]/ && !index(options[count] " ", " " option " "))
            options[count] = options[count] " " option
    }
}

# All three shells read this alike.
function quote(text) {
    gsub(/\\/, "", text)
    gsub(/'/, "'\"'\"'", text)
    return "'" text "'"
}

function bash(    i, all) {
    print "_kiln() {\n    local word=${COMP_WORDS[COMP_CWORD]} choices="
    for (i = 1; i <= count; i++)
        all = all names[i] " "
    print "    if ((COMP_CWORD == 1)); then\n        choices='" all global "'"
    print "    elif [[ $word == -* ]]; then\n        case ${COMP_WORDS[1]} in"
    for (i = 1; i <= count; i++)
        print "        " names[i] ") choices='" options[i] "' ;;"
    print "        esac\n    fi\n    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n}"
    print "complete -o default -F _kiln kiln"
}

function zsh(    i) {
    print "#compdef kiln\nlocal -a subcommands=("
    for (i = 1; i <= count; i++)
        print "    " quote(names[i] ":" summaries[i])
    print ")\nif ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then\n    compadd -- " global
    print "elif ((CURRENT == 2)); then\n    _describe command subcommands"
    print "elif [[ $PREFIX == -* ]]; then\n    case $words[2] in"
    for (i = 1; i <= count; i++)
        print "    " names[i] ") compadd -- " options[i] " ;;"
    print "    esac\nelse\n    _files\nfi"
}

function fish_options(condition, list,    words, n, i, line) {
    n = split(list, words, " ")
    for (i = 1; i <= n; i++) {
        sub(/^--/, " -l ", words[i]) || sub(/^-/, " -o ", words[i])
        line = line words[i]
    }
    print "complete -c kiln -n " quote(condition) line
}

function fish(    i) {
    fish_options("__fish_use_subcommand", global)
    for (i = 1; i <= count; i++) {
        print "complete -c kiln -n __fish_use_subcommand -f -a " names[i] " -d " quote(summaries[i])
        fish_options("__fish_seen_subcommand_from " names[i], options[i])
    }
}

BEGIN { global = "--help --version --print-makefile" }
FNR == 1 {
    names[++count] = FILENAME
    sub(/.*\//, "", names[count])
    options[count] = " --help"
    paragraph = 0
}
/^$/ { paragraph++; next }
paragraph == 0 { add_options($0) }
paragraph == 1 { summaries[count] = $0; sub(/\.$/, "", summaries[count]) }
paragraph > 1 && /^  -/ {
    sub(/^  /, "")
    sub(/  .*/, "")
    add_options(" " $0)
}
END {
    if (shell == "bash")
        bash()
    else if (shell == "zsh")
        zsh()
    else
        fish()
}
