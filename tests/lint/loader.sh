# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
tidy 'tests/programs/comgr_witness.c' -std=c11 "${vendors[@]}"
tidy 'kernels/*.c' "${programs[@]}" -isystem "$(header_for demo host kernels/*.cu)"
tidy tests/programs/conformance.c "${programs[@]}" -isystem "$(header_for conformance host tests/programs/kernels/*.cu)"
tidy tests/programs/loader.c "${programs[@]}" -isystem "$(header_for loader host tests/programs/kernels/loader/*.cu)"
tidy tests/gpu/features.c "${programs[@]}" -isystem "$(header_for features sm_90 tests/gpu/features.cu)"
