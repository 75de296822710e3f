# `make` builds libfused.so.1, and `make wheel` a Python wheel that holds it.

TARGETS ?= $(or $(TORCH_CUDA_ARCH_LIST),8.0 9.0+PTX) $(or $(PYTORCH_ROCM_ARCH),gfx90a gfx942) host
CFLAGS ?= -O2 -Wall -Wextra
PYTHON ?= python3

KILN_LIBS := ops
ops.sources := kernels.cu
ops.targets := $(TARGETS)
ops.config := BLOCK=256
include $(shell kiln --print-makefile)

# -z defs makes a symbol that would have to come from a vendor's library an error here.
# -z nodelete keeps the images that the driver holds from outliving the library.
$(KILN_BUILD)/libfused.so.1: fused.c $(KILN_BUILD)/embed/libops.a fused.h fused.map $(KILN_BUILD)/embed/ops.h
	$(CC) -std=c11 $(CFLAGS) -fPIC -fvisibility=hidden -I$(KILN_BUILD)/embed $(wordlist 1,2,$^) $(LDFLAGS) \
	    -shared -Wl,-soname,$(@F),--version-script=fused.map,--gc-sections,-z,defs,-z,nodelete \
	    $(shell pkg-config --cflags --libs kiln) -o $@

.PHONY: wheel
wheel: $(KILN_BUILD)/libfused.so.1
	$(PYTHON) -B backend.py $(KILN_BUILD)
