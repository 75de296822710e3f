# The shim of shrunk binaries, for this machine: see docs/shrink.md. Its rules are in core/shim.mk.

shim_processor := $(filter x86_64 aarch64,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))
shim_zstd := $(shell $(CC) $(LDFLAGS) -shared -Wl,-u,ZSTD_decompress_usingDict -l:libzstd.a -o /dev/null 2>/dev/null && \
    $(CC) -print-file-name=libzstd.a)
shim_left_out := $(strip $(if $(shim_processor),$(if $(shim_zstd),,it needs a position-independent libzstd.a),\
    it is written for x86-64 and AArch64))

ifeq ($(shim_left_out),)
include mk/self/core/shim.mk
programs += $(shim_library)
data += $(shim_static_files)
else
.PHONY: shim-left-out
all: shim-left-out
shim-left-out:
	@echo '  left out: the shim of `kiln shrink` ($(shim_left_out))'
endif
