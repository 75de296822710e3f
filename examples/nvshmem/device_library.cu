// Stands in for libnvshmem_device.a: the transfer functions, and the state that they read.
#include <nvshmem.h>

#include <non_abi/device/pt-to-pt/transfer_device.cuh>

#include "version.cuh"

__constant__ nvshmemi_device_host_state_t nvshmemi_device_state_d;
__constant__ nvshmemi_ibgda_device_state_t nvshmemi_ibgda_device_state_d;
