# shellcheck shell=bash
# The oldest driver header that the loader's declarations must agree with.
install_conda cuda12.0-headers targets "CUDA 12.0's headers" --no-deps cuda-cudart-dev_linux-64=12.0
