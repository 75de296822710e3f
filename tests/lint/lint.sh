#!/usr/bin/env bash
# Formatting, static analysis and a second compiler's warnings. `make lint` runs it with the build
# folder and kiln's own include flags.
set -euo pipefail

build=$1
shift
includes=("$@")
tools=${KILN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln}

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

# tidy PATTERN FLAG...
tidy() {
    local pattern=$1
    shift
    files "$pattern" | xargs -0 -r -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${includes[@]}" "$@" 2>&1 |
        sed '/warnings\? generated\.$/d'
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
files '*.c' '*.h' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror

echo 'lint: shellcheck'
files '*.sh' .ci/run | xargs -0 shellcheck

echo 'lint: mypy'
mypy --strict --cache-dir "$build/lint/mypy" bench

echo 'lint: strict compiler pass'
sources=(runtime/*.c runtime/*/*.c support/*.c embed/*.c tools/*.c tools/*/*.c)
clang-19 -std=c11 -fsyntax-only -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wvla \
    -Wundef -Wwrite-strings -Wimplicit-fallthrough -Werror \
    "${includes[@]}" "${sources[@]}"

echo 'lint: clang-tidy'
for folder in runtime support embed tools tests/unit; do
    tidy "$folder/*.c" -std=c11
done
vendors=(-isystem "$(echo "$tools"/cuda13/targets/*)/include" -isystem "$tools/hip6/include" -D__HIP_PLATFORM_AMD__)
tidy 'tests/doubles/*.c' -std=c11 "${vendors[@]}" -DDOUBLE_ROCM6
tidy 'tests/doubles/*.cpp' -std=c++17 "${vendors[@]}"
tidy 'tests/programs/comgr_witness.c' -std=c11 "${vendors[@]}"
programs=(-std=c11 -Itests/programs -Itests/kernels "${vendors[@]}")
tidy 'kernels/*.c' "${programs[@]}" -isystem "$(header_for demo host kernels/*.cu)"
tidy tests/programs/conformance.c "${programs[@]}" -isystem "$(header_for conformance host tests/programs/kernels/*.cu)"
tidy tests/programs/loader.c "${programs[@]}" -isystem "$(header_for loader host tests/programs/kernels/loader/*.cu)"
tidy tests/gpu/features.c "${programs[@]}" -isystem "$(header_for features sm_90 tests/gpu/features.cu)"
for part in scripts/lint.d/*.sh; do
    # shellcheck source=/dev/null
    . "$part"
done
