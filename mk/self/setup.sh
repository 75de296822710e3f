#!/usr/bin/env bash
# Installs the tools that are missing, and says what it installs and what it leaves out.
#
#   setup.sh demo      what building kiln and the demo needs
#   setup.sh test      that, and the test runners
#   setup.sh lint      the demo's, the linters, and the headers that the linted code includes
#   setup.sh bench     the demo's, and the benchmarks' libraries and peers
#   setup.sh test-all  the quick tests', and all that the files in setup.d name
#
# Debian packages go through apt-get. conda-forge's go to $KILN_TOOLS, where kiln looks for them.
# A tool that cannot be had is no error here: what needs it says so later.
set -euo pipefail

level=${1:-demo}
tools=${KILN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln}

say() { echo "setup: $*"; }

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

can_be_root() {
    [ "$(id -u)" -eq 0 ] || { command -v sudo >/dev/null && { [ -t 0 ] || sudo -n true 2>/dev/null; }; }
}

install_debian() {
    local package missing=() available=() log
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null || ! can_be_root; then
        say "leaving out ${missing[*]}: installing them takes apt-get and root"
        return 0
    fi
    as_root apt-get update -qq >/dev/null 2>&1 || say "apt-get update failed; using the old lists"
    for package in "${missing[@]}"; do
        if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [^\(] ]]; then
            available+=("$package")
        else
            say "leaving out $package: this system's package lists do not have it"
        fi
    done
    [ ${#available[@]} -gt 0 ] || return 0
    say "installing from Debian: ${available[*]}"
    log=$(as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
        --no-install-recommends "${available[@]}" 2>&1) ||
        say "leaving them out: apt-get failed with: $(tail -n 3 <<<"$log")"
}

# install_conda FOLDER FILE_THAT_PROVES_IT PURPOSE PACKAGE...
install_conda() {
    local folder=$tools/$1 proof=$2 purpose=$3 log
    shift 3
    [ ! -e "$folder/$proof" ] || return 0
    if ! command -v micromamba >/dev/null; then
        say "leaving out $purpose: it comes from conda-forge, and there is no micromamba"
        return 0
    fi
    say "installing from conda-forge into $folder: $*"
    log=$(micromamba create -y -q -p "$folder" --override-channels -c conda-forge "$@" 2>&1) ||
        say "leaving out $purpose: micromamba failed with: $(tail -n 3 <<<"$log")"
}

has_nvcc() {
    command -v "${NVCC:-nvcc}" >/dev/null || [ -x "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" ]
}

install_cuda13() {
    install_conda cuda13 lib/libnvrtc.so.13 "CUDA 13" cuda-nvcc-impl=13.0 cuda-version=13.0 \
        cuda-cuobjdump cuda-nvdisasm cuda-nvrtc
}

# Apart, so that trouble with the AMD compilers cannot cost kiln's own needs.
install_debian gcc g++ libc6-dev pkg-config libzstd-dev libxxhash-dev liblzma-dev libjansson-dev \
    libzip-dev libssl-dev zlib1g-dev
[ -x "${ROCM_PATH:-/opt/rocm}/bin/hipcc" ] || {
    install_debian hipcc libamdhip64-dev rocm-device-libs lld-15 clang-19 clang-tools-19 lld-19
    install_conda rocm lib/amdgcn/bitcode/ockl.bc "gfx942 and newer AMD targets" --no-deps rocm-device-libs=6.4.3
}
has_nvcc || install_cuda13

install_hip6() {
    install_conda hip6 lib/libamdhip64.so.6 "AMD's comgr and HIP 6" hip-runtime-amd=6.3 rocm-comgr=6.3
}

# Those headers include InfiniBand's.
install_nvshmem() {
    install_conda nvshmem include/nvshmem.h NVSHMEM --no-deps libnvshmem-dev=3.5.19 libnvshmem3=3.5.19
    install_debian libibverbs-dev
}

install_macos_headers() {
    install_conda zig lib/zig/libc/darwin/libSystem.tbd "macOS's C headers" --no-deps zig=0.13
}

install_test_runners() {
    install_debian python3 python3-pytest python3-pytest-xdist libcmocka-dev binutils xxhash
    install_conda cuda-tools bin/cuobjdump cuobjdump --no-deps cuda-cuobjdump=13.0
}

case $level in
test) install_test_runners ;;
lint)
    install_debian clang-format clang-tidy shellcheck mypy llvm-19
    install_conda ruff bin/ruff ruff --no-deps ruff=0.16
    install_debian libcmocka-dev libvulkan-dev mingw-w64-x86-64-dev libhsa-runtime-dev python3-dev
    install_cuda13
    install_hip6
    install_nvshmem
    install_macos_headers
    ;;
bench)
    install_debian python3 librocprim-dev time
    install_conda bench include/cutlass CUTLASS --no-deps cutlass
    CONDA_OVERRIDE_CUDA=12.9 install_conda llama lib/libggml-cuda.so "llama.cpp's CUDA library" \
        --no-deps 'llama.cpp=7880=cuda129*'
    ;;
test-all)
    install_test_runners
    install_debian llvm-19 lld
    install_cuda13
    install_conda cuda12 bin/cuobjdump "CUDA 12" cuda-nvcc-impl=12.9 cuda-version=12.9 cuda-cuobjdump
    install_hip6
    for script in "$(dirname "$0")"/setup.d/*.sh; do
        # shellcheck source=/dev/null
        . "$script"
    done
    ;;
esac
