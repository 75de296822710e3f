# shellcheck shell=bash
# The browser that opens `kiln inspect --html`, and the debuggers that read kiln's images.
install_debian chromium chromium-driver fonts-dejavu-core gdb
install_conda cuda-gdb bin/cuda-gdb cuda-gdb --no-deps cuda-gdb=13.2
