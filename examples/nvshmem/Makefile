# With kiln installed: make NVSHMEM_HOME=/where/it/is && build/ring

NVSHMEM_HOME ?= /usr/local/nvshmem
NVCC ?= nvcc

KILN_LIBS := ring
ring.sources := linked.cu whole.cu
ring.targets := sm_90
ring.flags := -I$(NVSHMEM_HOME)/include

# Relocatable. Some packages have no device library; its headers then make one, in a minute or so.
ring.relocatable := linked.cu
ring.device_libs := $(or $(wildcard $(NVSHMEM_HOME)/lib/libnvshmem_device.a),device_library.cu)

# As a whole program. NVSHMEM's host side looks for these three in each module.
ring.whole.cu.flags := -include whole_program.cuh
ring.exports := nvshmemi_device_state_d nvshmemi_ibgda_device_state_d nvshmemi_device_lib_version_d

include $(shell kiln --print-makefile)

.DEFAULT_GOAL := build/ring
build/ring.o: ring.cpp build/embed/ring.h
	$(NVCC) -O2 -Ibuild/embed $(ring.flags) $(shell pkg-config --cflags kiln) -c $< -o $@
build/ring: build/ring.o build/embed/libring.a
	$(NVCC) -forward-unknown-to-host-compiler $^ $(shell pkg-config --libs kiln) \
	    -L$(NVSHMEM_HOME)/lib -l:libnvshmem_host.so.3 -Xlinker=-rpath,$(NVSHMEM_HOME)/lib -o $@
