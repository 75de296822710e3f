# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
# Neither Triton nor PyTorch has to be installed, so their annotations are not read.
mypy --strict --cache-dir "$build/lint/mypy" --no-site-packages --ignore-missing-imports \
    --allow-untyped-decorators mk/triton_compile.py examples/triton
tidy 'runtime/addons/tune/*.c' -std=c11

scratch=$(header_for scratch host tests/programs/kernels/scratch/blocks.cu)
for program in tests/programs/scratch.c tests/programs/pool.c tests/gpu/scratch_streams.c; do
    tidy "$program" "${programs[@]}" -isystem "$scratch"
done
tidy tests/programs/tuner.c -std=c11 -isystem "$(header_for tuner host tests/programs/kernels/tuned/work.cu)"

# example_header NAME VARIABLE=VALUE...: builds an example's library, and prints its header's folder
example_header() {
    local folder=$build/lint/$1 example=examples/$1
    shift
    PATH=$(realpath "$build/bin"):$PATH MAKEFLAGS='' make -s -C "$example" "$@" \
        KILN_BUILD="$(realpath -m --relative-to="$example" "$folder")" kernels >&2
    echo "$folder/embed"
}
tidy 'examples/tuned_gemm/*.c' -std=c11 -isystem "$(example_header tuned_gemm blas.targets=host \
    blas.variants='TILE=16 WORK=1 DEPTH=8' blas.variants_exclude= blas.tuning=)"
# Triton takes long to install, and a launcher depends on its kernel's parameters alone.
cat >"$build/lint/ops.cu" <<END
__global__ void matmul(void *a, void *b, void *c, int m, int n, int k) {}
__global__ void softmax(void *x, void *y, int columns) {}
__global__ void scale_tiles(void *x, void *y, int rows, int columns, float factor) {}
END
tidy 'examples/triton/*.c' -std=c11 -isystem "$(library=ops header_for triton host "$build/lint/ops.cu")"
# The real kernels would take minutes, and the header depends on their signatures alone.
printf '__global__ void put_%s(int *to, const int *from, size_t count) {}\n' linked whole >"$build/lint/put.cu"
ring=$(library=ring header_for nvshmem host "$build/lint/put.cu")
# Without kiln's include flags: the host target's headers would hide the toolkit's.
clang-tidy --quiet examples/nvshmem/ring.cpp -- -std=c++17 -Iruntime "${vendors[@]}" -isystem "$ring" \
    -isystem "$tools/nvshmem/include" -isystem "$(echo "$tools"/cuda13/targets/*)/include/cccl"
