# The shim for another Linux processor. mk/self/cross/platform.mk includes this.

shim_processor := $(processor)
shim_zstd := $(firstword $(call archive_of,zstd) $(wildcard $(tools)/$(PLATFORM)-zstd/lib/*/libzstd.a))
ifeq ($(system)$(if $(shim_zstd),,-no-zstd),linux)
include mk/self/core/shim.mk
# This machine's own shared shim comes from the main build.
files += $(shim_static_files) $(if $(filter $(processor),$(shell uname -m)),,$(shim_library))
endif
