# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
# PyTorch and setuptools need not be installed, so their own annotations are not read.
MYPYPATH=runtime/addons/python mypy --strict --cache-dir "$build/lint/mypy" --no-site-packages --ignore-missing-imports \
    --allow-subclassing-any --allow-untyped-decorators \
    examples/fused/setup.py examples/fused/python/fused mk/self/packaging/wheel_build.py
