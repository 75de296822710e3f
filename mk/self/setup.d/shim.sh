# shellcheck shell=bash
# The shim's tests: zstd for the AArch64 shim, the oldest glibc that wheels may ask for, and the
# newest cudart whose functions the shim lists. unpack_debian is in rocm7.sh.
with_arm64=$(mktemp)
echo 'APT::Architectures { "amd64"; "arm64"; };' >"$with_arm64"
APT_CONFIG=$with_arm64 unpack_debian aarch64-linux-zstd lib/aarch64-linux-gnu/libzstd.a "the AArch64 shim" bookworm \
    libzstd-dev:arm64
rm "$with_arm64"
install_conda glibc2.17 x86_64-conda-linux-gnu/sysroot/lib64/libc.so.6 "glibc 2.17" --no-deps sysroot_linux-64=2.17
install_conda cudart13.2 targets/x86_64-linux/lib/libcudart.so.13 "cudart 13.2" --no-deps \
    cuda-cudart_linux-64=13.2 cuda-cudart-dev_linux-64=13.2
