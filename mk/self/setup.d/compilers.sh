# shellcheck shell=bash
# Triton, and NVSHMEM's headers and host library. Those headers include InfiniBand's.
install_conda triton lib/python3.12/site-packages/triton Triton triton=3.6 python=3.12
install_conda nvshmem include/nvshmem.h NVSHMEM --no-deps libnvshmem-dev=3.5.19 libnvshmem3=3.5.19
install_debian libibverbs-dev
