# shellcheck shell=bash disable=SC2154 # lint.sh sets the variables
tidy 'runtime/addons/stubs/*.c' -std=c11
tidy tests/programs/stubs/arguments.c -std=c11
tidy tests/programs/stubs/arguments.c -std=c11 -DVENDOR
tidy tests/programs/stubs/hip_user.c -std=c11 -D__HIP_PLATFORM_AMD__
# The folder of the toolkit that has NVRTC's header, which conda-forge's compiler package lacks.
for folder in "${CUDA_HOME:-/usr/local/cuda}/include" "$tools"/cuda13/targets/*/include; do
    if [ -e "$folder/nvrtc.h" ]; then
        tidy tests/programs/stubs/cuda_user.c -std=c11 -isystem "$folder"
        break
    fi
done
