# Builds the kernels into the Python package. setup.py runs this.

TARGETS ?= $(or $(TORCH_CUDA_ARCH_LIST),8.0 9.0+PTX) $(or $(PYTORCH_ROCM_ARCH),gfx90a gfx942) host

KILN_LIBS := ops
ops.sources := kernels.cu
ops.targets := $(TARGETS)
include $(shell kiln --print-makefile)

.DEFAULT_GOAL := python/fused/ops.kiln
python/fused/ops.kiln: $(KILN_BUILD)/embed/ops.kiln
	cp $< $@.part && mv $@.part $@
