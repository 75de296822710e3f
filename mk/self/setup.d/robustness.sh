# shellcheck shell=bash
# libFuzzer, and the libraries whose IR the rewriter is tried on.
install_debian libclang-rt-19-dev librocprim-dev
install_conda bench include/cutlass CUTLASS --no-deps cutlass
