#!/bin/sh
# from-help.sh PREFIX: writes the man pages and shell completions for PREFIX/bin/kiln from its --help,
# so that they cannot fall behind the command.
set -eu
export LC_ALL=C

kiln=$1/bin/kiln share=$1/share here=$(dirname "$0")
scratch=$(mktemp -d "$1/from-help.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

"$kiln" --help >"$scratch/overview"
commands=$(sed -n 's/^  \([a-z][-a-z0-9]*\) .*/\1/p' "$scratch/overview")
version=$("$kiln" --version)
date=$(date -u -d "@$("$here/source-date.sh")" +%F)
page() { awk -v name="$1" -v version="$version" -v date="$date" -f "$here/man.awk" >"$scratch/man/$1.1"; }

mkdir "$scratch/help" "$scratch/man"
for command in $commands; do
    "$kiln" "$command" --help >"$scratch/help/$command"
    page "kiln-$command" <"$scratch/help/$command"
done
page kiln <"$scratch/overview"

complete_for() {
    awk -v shell="$1" -f "$here/completion.awk" "$scratch"/help/* >"$scratch/$1"
    mkdir -p "$(dirname "$share/$2")"
    mv "$scratch/$1" "$share/$2"
}
complete_for bash bash-completion/completions/kiln
complete_for zsh zsh/site-functions/_kiln
complete_for fish fish/vendor_completions.d/kiln.fish

mkdir -p "$share/man/man1"
rm -f "$share"/man/man1/kiln-*.1
mv "$scratch"/man/* "$share/man/man1"
