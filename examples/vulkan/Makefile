# With kiln installed: make && build/share_buffer

KILN_LIBS := ramp
ramp.sources := ramp.cu
ramp.targets := sm_80 sm_90 compute_80 gfx90a
include $(shell kiln --print-makefile)

CFLAGS ?= -O2 -Wall -Wextra
VULKAN_LIBS ?= -l:libvulkan.so.1

.DEFAULT_GOAL := build/share_buffer
build/share_buffer: share_buffer.c graphics.c build/embed/libramp.a graphics.h build/embed/ramp.h
	$(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) -Ibuild/embed $(wordlist 1,3,$^) \
	    $(shell pkg-config --cflags --libs kiln-interop) $(LDFLAGS) $(VULKAN_LIBS) -o $@
