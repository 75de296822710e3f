# shellcheck shell=bash disable=SC2154
# Each platform's code, as that platform's compiler sees it.
mingw=(-std=c11 "${windows[@]}" -D__USE_MINGW_ANSI_STDIO=1)
darwin=(-std=c11 --target=arm64-apple-macos13 -nostdlibinc -isystem "$tools/zig/lib/zig/libc/include/any-macos-any")
tidy 'runtime/base/windows/*.c' "${mingw[@]}"
tidy 'runtime/base/macos/*.c' "${darwin[@]}" -Iruntime/base/macos/include
tidy 'tests/programs/platforms/*.c' -std=c11 -Itests/programs -isystem "$(header_for loader host tests/programs/kernels/loader/*.cu)"
metal=(-std=c11 -Itests/programs -isystem "$(LLVM_AS=llvm-as-19 XCRUN=tests/doubles/metal/xcrun.py header_for metal metal tests/doubles/metal/kernels.metal)")
tidy 'tests/doubles/metal/*.c' "${metal[@]}"
