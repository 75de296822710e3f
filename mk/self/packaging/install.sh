#!/bin/sh
# install.sh ROOT BUILD [MODE | FILE]...  copies each FILE from BUILD, with the MODE before it
# install.sh ROOT                         removes what was installed, and the folders that this empties
#
# An installation lists its own files, so that any version of kiln can remove or replace it.
set -eu

root=$1
case $root in
\~/*) root=$HOME/${root#??} ;; # most shells leave the ~ of PREFIX=~/x alone
esac
list=$root/share/kiln/installed-files

remove() {
    sed '/^\//d; /\.\./d' "$1" | while read -r file; do
        rm -f "$root/$file"
        # bin/, lib/, include/ and share/ belong to the system.
        while file=${file%/*} && [ "$file" != "${file%/*}" ] && rmdir "$root/$file" 2>/dev/null; do :; done
    done
}

if [ $# -eq 1 ]; then
    [ -f "$list" ] || {
        echo "kiln is not installed in $root; give the PREFIX and DESTDIR of \`make install\`" >&2
        exit 1
    }
    remove "$list"
    exit
fi

build=$2
shift 2
new=$(mktemp)
trap 'rm -f "$new"' EXIT
umask 022
for pattern in "$@"; do
    case $pattern in
    [0-7][0-7][0-7]) mode=$pattern && continue ;;
    esac
    for from in "$build"/$pattern; do
        file=${from#"$build"/}
        if [ -L "$from" ]; then
            mkdir -p "$root/${file%/*}"
            ln -sfn "$(readlink "$from")" "$root/$file"
        else
            install -D -m "$mode" "$from" "$root/$file"
        fi
        echo "$file" >>"$new"
    done
done
echo share/kiln/installed-files >>"$new"
[ ! -f "$list" ] || grep -vxFf "$new" "$list" | remove -
install -m 644 "$new" "$list"
echo "kiln is installed in $root"
