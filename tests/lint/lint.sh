#!/usr/bin/env bash
# Formatting, static analysis and a second compiler's warnings. `make lint` runs it on everything;
# `tests/lint/lint.sh FILE...` checks only those files, and runs only the scripts of this folder
# that are among them.
set -euo pipefail

build=${BUILD:-build}
read -ra includes < <(MAKEFLAGS='' make -s --no-print-directory BUILD="$build" source-includes)
tools=${KILN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln}
mkdir -p "$build/lint"
chosen=$build/lint/chosen tidied=$build/lint/tidied findings=$build/lint/findings
git ls-files --cached --others --exclude-standard -- "$@" >"$chosen"
: >"$tidied"
: >"$findings"

# The chosen files that match these patterns, each followed by a NUL.
files() {
    git ls-files --cached --others --exclude-standard -- "$@" | { grep -xFf "$chosen" || true; } | tr '\n' '\0'
}

# tidy PATTERN FLAG... A finding fails the run at its end, so that one run shows them all.
tidy() {
    local pattern=$1
    shift
    files "$pattern" | tee -a "$tidied" |
        xargs -0 -r -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${includes[@]}" "$@" 2>&1 |
        sed '/warnings\? generated\.$/d' || echo "clang-tidy: $pattern" >>"$findings"
}

# Builds the header that a program includes, and prints its folder: header_for NAME TARGET SOURCE...
header_for() {
    local folder=$build/lint/$1 target=$2 name=${library:-demo}
    shift 2
    MAKEFLAGS='' make -s -j"$(nproc)" -f kernels/Makefile KILN_PREFIX="$build" KILN_BUILD="$folder" \
        KILN_LIBS="$name" "$name.targets=$target" "$name.sources=$*" kernels >&2
    echo "$folder/embed"
}

echo 'lint: clang-format'
files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 -r clang-format --dry-run --Werror

echo 'lint: shellcheck'
files '*.sh' .ci/run | xargs -0 -r shellcheck

echo 'lint: ruff'
files '*.py' '*.pyi' | xargs -0 -r "$tools/ruff/bin/ruff" check --quiet --no-cache --force-exclude --config tests/lint/ruff.toml

echo 'lint: mypy'
mypy --strict --cache-dir "$build/lint/mypy" tests/bench

echo 'lint: the direction of includes'
if files runtime embed tools | xargs -0 -r grep -Hn '^#include "\.\./\(\.\./\)*[a-z]*/'; then
    echo 'an include goes around mk/self/core/folders.mk' >>"$findings"
fi

echo 'lint: strict compiler pass'
sources=(embed tools runtime/{base,codec,pack,driver,loader})
for_other_systems=(':!runtime/base/windows' ':!runtime/base/macos')
files "${sources[@]/%/*.c}" "${for_other_systems[@]}" |
    xargs -0 -r -n 20 -P "$(nproc)" clang-19 -std=c11 -fsyntax-only -Wall -Wextra -Wpedantic -Wconversion -Wshadow \
        -Wstrict-prototypes -Wvla -Wundef -Wwrite-strings -Wimplicit-fallthrough -Werror "${includes[@]}"

echo 'lint: clang-tidy'
for folder in embed tools runtime/{codec,pack,driver,loader} tests/unit tests/fuzz; do
    tidy "$folder/*.c" -std=c11
done
tidy ':(glob)runtime/base/*.c' -std=c11
vendors=(-isystem "$(echo "$tools"/cuda13/targets/*)/include" -isystem "$tools/hip6/include" -D__HIP_PLATFORM_AMD__)
# shellcheck disable=SC2034 # the scripts below use it
programs=(-std=c11 -Itests/programs -Itests/programs/kernels "${vendors[@]}")
# clang finds MinGW's headers by itself only where the cross compiler is installed.
# shellcheck disable=SC2034
windows=(--target=x86_64-w64-mingw32 --sysroot=/usr/x86_64-w64-mingw32)
tidy ':(glob)tests/doubles/*.c' -std=c11 "${vendors[@]}" -DDOUBLE_ROCM6
tidy ':(glob)tests/doubles/*.cpp' -std=c++17 "${vendors[@]}"
mapfile -d '' scripts < <(files 'tests/lint/*.sh' ':!tests/lint/lint.sh')
for script in "${scripts[@]}"; do
    # shellcheck source=/dev/null
    . "$script"
done

if files '*.c' | grep -zvxFf <(tr '\0' '\n' <"$tidied") | tr '\0' '\n'; then
    echo 'no script in tests/lint gives the C files above to clang-tidy' >>"$findings"
fi
if [ -s "$findings" ]; then
    sed 's/^/lint failed: /' "$findings" >&2
    exit 1
fi
