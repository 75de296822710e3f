# Turns one --help text into a man page. Its paragraphs are the usage, the summary, then prose and
# indented lists. Variables: name, version, date.

function roff(text,    out, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        if (c == "`")
            out = out ((quoted = !quoted) ? "\\fB" : "\\fR")
        else
            out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : c)
    }
    return (out ~ /^\./ ? "\\&" : "") out
}

function emit(line) {
    body = body line "\n"
}

function list_item(text,    gap) {
    gap = name == "kiln" ? match(text, / +/) : match(text, /  +/)
    if (!gap)
        gap = length(text) + 1
    emit(".TP")
    emit("\\fB" roff(substr(text, 1, gap - 1)) "\\fR")
    if (name == "kiln")
        related = related (related ? ",\n" : "") ".BR kiln\\-" roff(substr(text, 1, gap - 1)) " (1)"
    if (gap <= length(text))
        emit(roff(substr(text, gap + RLENGTH)))
}

/^$/ { paragraph++; state = ""; next }
paragraph == 0 {
    if (NR == 1 || $1 == "kiln")
        usage = usage (NR > 1 ? ".br\n" : "")
    sub(/^(usage:)? */, "")
    usage = usage roff($0) "\n"
    next
}
paragraph == 1 { summary = summary (summary ? " " : "") $0; next }
/^   / && state == "list" { sub(/^ +/, ""); emit(roff($0)); next }
/^ / { sub(/^ +/, ""); list_item($0); state = "list"; next }
{
    if (state != "prose" && body)
        emit(".PP")
    emit(roff($0))
    state = "prose"
}

END {
    sub(/\.$/, "", summary)
    printf ".TH %s 1 %s \"%s\" \"kiln manual\"\n.nh\n.ad l\n", toupper(name), date, version
    printf ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s", roff(name), roff(summary), usage
    if (body)
        printf ".SH DESCRIPTION\n%s", body
    printf ".SH SEE ALSO\n%s\n", name == "kiln" ? related : ".BR kiln (1)"
    print ".PP\nThe full manual is in \\fIshare/doc/kiln\\fR, beside the folder that holds the program."
}
