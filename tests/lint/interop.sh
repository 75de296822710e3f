# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
interop=("${programs[@]}" -Iexamples/vulkan)
tidy ':(glob)runtime/addons/interop/*.c' "${interop[@]}"
tidy 'examples/vulkan/*.c' "${interop[@]}" -isystem "$(library=ramp header_for ramp host examples/vulkan/ramp.cu)"
tidy ':(glob)tests/programs/interop/*.c' "${interop[@]}" -isystem "$(library=paint header_for paint sm_90 tests/programs/interop/paint.cu)"
for header in CUDA HIP VULKAN; do
    tidy tests/programs/interop/abi.cpp -std=c++17 "${vendors[@]}" "-D$header"
done
mkdir -p "$build/lint/windows"
ln -sf /usr/include/{vulkan,vk_video,xxhash.h} "$build/lint/windows"
interop+=("${windows[@]}" -isystem "$build/lint/windows" '-D__MSABI_LONG(x)=x##L')
for folder in runtime/addons/interop tests/programs/interop/windows; do
    tidy "$folder/*.c" "${interop[@]}"
done
