# The demo, built by the rules that any project uses. Run it from the checkout: `make demo`.

KILN_PREFIX ?= build
KILN_LIBS := demo
demo.sources := $(addprefix kernels/,saxpy.cu reduce.cu scan.cu softmax.cu gemm.cu gemm_hopper.cu sort.cu)
demo.targets := sm_80 sm_90a compute_80 gfx90a gfx942 host
demo.config := BLOCK=256 TILE=16
demo.werror := 1
include $(KILN_PREFIX)/share/kiln/kiln.mk

kiln_flags = $(shell PKG_CONFIG_PATH=$(KILN_PREFIX)/lib/pkgconfig pkg-config --cflags --libs kiln)

$(KILN_BUILD)/demo: kernels/demo.c kernels/checks.c $(KILN_BUILD)/embed/libdemo.a \
    kernels/checks.h $(KILN_BUILD)/embed/demo.h $(KILN_PREFIX)/lib/libkiln.a
	$(CC) -std=c11 -O2 -Wall -Wextra -pedantic -Werror -I$(KILN_BUILD)/embed \
	    $(wordlist 1,3,$^) $(kiln_flags) -lm -o $@

.PHONY: run
run: $(KILN_BUILD)/demo
	$(KILN_PREFIX)/bin/kiln verify $<
	$<
