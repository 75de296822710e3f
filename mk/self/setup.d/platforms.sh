# shellcheck shell=bash
# Cross compilers, what runs their programs, and zstd and liblzma for each platform.
install_debian gcc-mingw-w64-x86-64-win32 g++-mingw-w64-x86-64-win32 wine wine64
[ "$(uname -m)" = aarch64 ] ||
    install_debian gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
install_debian clang-19 lld-19 llvm-19
install_conda x86_64-windows Library/include/zstd.h "the Windows loader" \
    --platform win-64 --no-deps zstd liblzma liblzma-devel
install_conda aarch64-linux include/zstd.h "the AArch64 loader" \
    --platform linux-aarch64 --no-deps zstd liblzma liblzma-devel
CONDA_OVERRIDE_OSX=13 install_conda aarch64-macos include/zlib.h "the macOS loader and command" \
    --platform osx-arm64 --no-deps zstd liblzma liblzma-devel openssl zlib libzlib
install_macos_headers
