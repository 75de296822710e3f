# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
# PyTorch need not be installed, so its own annotations are not read.
mypy --strict --cache-dir "$build/lint/mypy" --no-site-packages --ignore-missing-imports \
    examples/fused/backend.py examples/fused/python/fused
PATH=$(realpath "$build/bin"):$PATH MAKEFLAGS='' make -s -C examples/fused TARGETS=host \
    KILN_BUILD="$(realpath -m --relative-to=examples/fused "$build/lint/fused")" kernels
tidy examples/fused/fused.c -std=c11 -isystem "$build/lint/fused/embed"
