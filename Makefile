# Builds kiln itself. $(BUILD) is laid out like an installation, so it can be used in place.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
WARNINGS ?= -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wvla -Werror

# LZMA is optional: without it, only `<name>.compress := smallest` is missing.
lzma := $(shell $(CC) $(CPPFLAGS) -E -include lzma.h -x c /dev/null >/dev/null 2>&1 && echo lzma)
codecs := zstd $(lzma)
# So is the JSON parser: without it, only Triton's kernels are missing. The command takes it in, if it can.
json := $(shell $(CC) $(CPPFLAGS) -E -include jansson.h -x c /dev/null >/dev/null 2>&1 && echo json)
json_parser = $(if $(json),$(or $(wildcard $(shell $(CC) -print-file-name=libjansson.a)),-ljansson))
# The demangler comes from the C++ runtime. Its static part starts faster, where it is installed.
demangler = $(or $(wildcard $(shell $(CC) -print-file-name=libsupc++.a)),-l:libstdc++.so.6)

system := linux
work := $(BUILD)/obj
out := $(BUILD)/lib
defines := -D_GNU_SOURCE $(if $(lzma),-DKILN_HAVE_LZMA) $(if $(json),-DKILN_HAVE_JSON)
compile = $(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(defines)
link = $(CC) $(CFLAGS) $(LDFLAGS)
archive = $(AR) rcsD
system_libs := -ldl -lpthread
libs := $(codecs:%=-l%) $(system_libs)
command_libs = $(demangler) $(json_parser)
configuration := $(work)/found-zstd$(lzma:%=-%)$(json:%=-%)

.DEFAULT_GOAL := all
include mk/self/core/loader.mk mk/self/core/command.mk

# What is installed. Each file in mk/self adds to these, and brings the rules that make its files.
programs := bin/kiln $(shared_files)
data := include/kiln.h $(loader_files) lib/pkgconfig/kiln.pc $(shipped_rules)
include $(sort $(wildcard mk/self/*.mk))

.PHONY: all setup kernels demo bench bench-gpu install uninstall clean
.DELETE_ON_ERROR:
all: $(addprefix $(BUILD)/,$(programs) $(data) lib/libkiln.so)

$(configuration):
	@$(CC) $(CPPFLAGS) -E -include zstd.h -include xxhash.h -x c /dev/null >/dev/null || { \
	    echo 'kiln needs the headers of zstd and xxHash: run `make setup`, or install libzstd-dev and libxxhash-dev' >&2; \
	    exit 1; }
	@mkdir -p $(@D) && rm -f $(@D)/found-* && touch $@

$(out)/libkiln.so: | $(out)/$(linux.shared)
	$(call quiet,LN) ln -sf $(linux.shared) $@

# Programs should start anywhere, so they get each codec's static library if there is one that suits
# a shared library too. The linker takes nothing from a codec that a program does not use.
static_codec = -l:lib$1.a -Wl,--exclude-libs,lib$1.a
link_codec = $(shell $(CC) $(LDFLAGS) -shared -Wl,-u,ZSTD_decompress_usingDict,-u,lzma_raw_decoder \
    $(call static_codec,$1) -o /dev/null 2>/dev/null && echo $(call static_codec,$1) || \
    echo -Wl,--push-state,--as-needed -l$1 -Wl,--pop-state)
$(BUILD)/lib/pkgconfig/kiln.pc: mk/self/pkgconfig/kiln.pc.in $(BUILD)/lib/libkiln.a
	$(call quiet,PC) sed -e 's/@VERSION@/$(version)/' \
	    -e 's/@LIBS@/$(foreach codec,$(codecs),$(call link_codec,$(codec))) $(system_libs)/' $< >$@

root = '$(subst ','\'',$(DESTDIR)$(PREFIX))'
install: all
	@mk/self/packaging/install.sh $(root) $(BUILD) 755 $(programs) 644 $(data) lib/libkiln.so $(data_patterns:%='%')
uninstall:
	@mk/self/packaging/install.sh $(root)

setup:
	@mk/self/setup.sh demo

# Each stage is a make of its own, since it needs what the one before installed or built.
in_kernels = $(MAKE) --no-print-directory -f kernels/Makefile KILN_PREFIX=$(BUILD) KILN_BUILD=$(BUILD)
kernels: all
	+@$(in_kernels) kernels

demo: setup
	+@$(MAKE) --no-print-directory all
	+@targets=$$(mk/self/buildable-targets.sh $(BUILD)) && $(in_kernels) demo.targets="$$targets" run

# BENCH selects some of the benchmarks by name.
run_bench = KILN_PREFIX=$(BUILD) PYTHONDONTWRITEBYTECODE=1 python3 tests/bench/run.py
bench:
	@mk/self/setup.sh bench
	+@$(MAKE) --no-print-directory all
	$(run_bench) cpu $(BENCH)

bench-gpu: all
	$(run_bench) gpu $(BENCH)

clean:
	rm -rf $(BUILD)
