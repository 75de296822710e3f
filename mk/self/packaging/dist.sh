#!/usr/bin/env bash
# dist.sh NAME FOLDER: writes FOLDER/NAME.tar.gz from the tracked files, as they are in the working
# tree. The same files and commit give the same bytes.
set -euo pipefail

name=$1 folder=$2
out=$folder/$name.tar.gz
mkdir -p "$folder"
trap 'rm -f "$out.part"' EXIT

if [ -e .git ]; then
    files() { git ls-files -z; }
else # an unpacked tarball
    files() {
        find . \( -samefile "$folder" -o -path ./build -o -name __pycache__ \) -prune -o \
            ! -type d -printf '%P\0'
    }
fi

files | LC_ALL=C sort -z |
    tar --create --null --no-recursion --files-from=- --format=gnu --transform="s,^,$name/,S" \
        --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX --mtime="@$(mk/self/packaging/source-date.sh)" |
    gzip -9n >"$out.part"
mv "$out.part" "$out"
echo "$out"
