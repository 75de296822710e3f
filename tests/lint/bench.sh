# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
tidy tests/bench/start_up.c -std=c11
echo '__global__ void k0_0(int n, float a, const float *x, float *y) {}' >"$build/lint/k.cu"
tidy tests/bench/launch.c "${programs[@]}" -isystem "$(library=k header_for bench host "$build/lint/k.cu")"
