# shellcheck shell=bash
# The browser that opens `kiln inspect --html`, and the debuggers that read kiln's images.
install_debian chromium chromium-driver fonts-dejavu-core gdb
install_conda cuda-gdb bin/cuda-gdb cuda-gdb --no-deps cuda-gdb=13.2
# A ptxas that does not yet mark its spills.
install_conda ptxas12.4 bin/ptxas "ptxas 12.4" --no-deps cuda-nvcc-tools=12.4
