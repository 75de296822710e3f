# shellcheck shell=bash
# Triton, and NVSHMEM's headers and host library.
install_conda triton lib/python3.12/site-packages/triton Triton triton=3.6 python=3.12
install_nvshmem
