# build.rs runs this, with KILN_BUILD in Cargo's output folder.

TARGETS ?= sm_80 sm_90 gfx90a host

KILN_LIBS := ops
ops.sources := saxpy.cu
ops.targets := $(TARGETS)
ops.linkable := 1
include $(shell kiln --print-makefile)
