# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
# PyTorch's own annotations take minutes to read, and it need not be installed.
mypy --strict --cache-dir "$build/lint/mypy" --no-site-packages --ignore-missing-imports \
    examples/fused/backend.py examples/fused/python/fused
tidy examples/fused/fused.c -std=c11 -isystem "$(library=ops header_for ops host examples/fused/kernels.cu)"
