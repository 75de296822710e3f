# Builds kiln itself. $(BUILD) is laid out like an installation, so it can be used in place.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
WARNINGS ?= -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wvla -Werror

version := $(shell sed -n 's/^.define KILN_VERSION "\(.*\)"/\1/p' runtime/kiln.h)
soname := libkiln.so.0
# LZMA is optional: without it, only `<name>.compress := smallest` is missing.
lzma := $(shell $(CC) $(CPPFLAGS) -E -include lzma.h -x c /dev/null >/dev/null 2>&1 && echo lzma)
codecs := zstd $(lzma)
includes := -D_GNU_SOURCE $(if $(lzma),-DKILN_HAVE_LZMA) -Iruntime -Imk/include/host
# So is the JSON parser: without it, only Triton's kernels are missing. The command takes it in, if it can.
json := $(shell $(CC) $(CPPFLAGS) -E -include jansson.h -x c /dev/null >/dev/null 2>&1 && echo json)
json_parser = $(if $(json),$(or $(wildcard $(shell $(CC) -print-file-name=libjansson.a)),-ljansson))
tool_includes := $(includes) $(if $(json),-DKILN_HAVE_JSON) -Isupport -Iembed -Itools
compile = $(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -MMD -MP -c $< -o $@
library_flags := $(includes) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
codecs_found := $(BUILD)/obj/found-zstd$(lzma:%=-%)$(json:%=-%)
system_libs := -ldl -lpthread
quiet = $(if $(filter 1,$V),,@echo '  $1 $(@:$(BUILD)/%=%)' &&) mkdir -p $(@D) &&

runtime_sources := $(sort $(wildcard runtime/*.c))
executor_sources := $(sort $(wildcard runtime/host/*.c))
tool_sources := $(sort $(wildcard support/*.c embed/*.c tools/*.c tools/*/*.c))
runtime_objects := $(runtime_sources:%.c=$(BUILD)/obj/%.o)
shared_objects := $(runtime_sources:%.c=$(BUILD)/obj/shared/%.o)
executor_objects := $(executor_sources:%.c=$(BUILD)/obj/%.o)
tool_objects := $(tool_sources:%.c=$(BUILD)/obj/%.o)

rule_files := $(wildcard mk/*.mk mk/*.py mk/include/*.h mk/include/*/*.* mk/include/*/*/*.h)
programs := bin/kiln lib/$(soname)
data := include/kiln.h lib/libkiln.a lib/libkiln-host.a lib/pkgconfig/kiln.pc \
    $(rule_files:mk/%=share/kiln/%)

# An optional part adds its files to `programs` or `data`, and brings the rules that make them.
.DEFAULT_GOAL := all
include $(sort $(wildcard */part.mk))

.PHONY: all setup kernels demo bench bench-gpu install uninstall clean
.DELETE_ON_ERROR:
all: $(addprefix $(BUILD)/,$(programs) $(data) lib/libkiln.so)

# Most of the loader runs once a process, so it is built for size. Only the launch path has unwind
# tables, by which profilers find a launch's caller; debuggers read the debug information.
loader_objects := $(runtime_objects) $(shared_objects)
$(filter-out %/launch.o %/xxhash.o,$(loader_objects)): size_flags := -Os
$(filter-out %/launch.o %/library.o %/traits.o %/cuda.o %/xxhash.o,$(loader_objects)): size_flags += \
    -fno-asynchronous-unwind-tables

$(runtime_objects): $(BUILD)/obj/%.o: %.c Makefile $(codecs_found)
	$(call quiet,CC) $(compile) $(library_flags) $(size_flags)
$(shared_objects): $(BUILD)/obj/shared/%.o: %.c Makefile $(codecs_found)
	$(call quiet,CC) $(compile) $(library_flags) $(size_flags) '-DKILN_API=__attribute__((visibility("default")))'
$(tool_objects): $(BUILD)/obj/%.o: %.c Makefile $(codecs_found)
	$(call quiet,CC) $(compile) $(tool_includes)

# The executor goes into users' images: no debug paths, no sanitizer, and no shadow stack, which
# its fibers would break.
$(executor_objects): $(BUILD)/obj/%.o: %.c Makefile
	$(call quiet,CC) $(compile) $(library_flags) -g0 -fno-sanitize=all -fno-lto -fcf-protection=none

$(codecs_found):
	@$(CC) $(CPPFLAGS) -E -include zstd.h -include xxhash.h -x c /dev/null >/dev/null || { \
	    echo 'kiln needs the headers of zstd and xxHash: run `make setup`, or install libzstd-dev and libxxhash-dev' >&2; \
	    exit 1; }
	@mkdir -p $(@D) && rm -f $(@D)/found-* && touch $@

$(BUILD)/lib/libkiln.a: $(runtime_objects)
$(BUILD)/lib/libkiln-host.a: $(executor_objects)
$(BUILD)/lib/libkiln.a $(BUILD)/lib/libkiln-host.a:
	$(call quiet,AR) rm -f $@ && $(AR) rcsD $@ $^

$(BUILD)/lib/$(soname): $(shared_objects)
	$(call quiet,LD) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(soname) $^ $(codecs:%=-l%) $(system_libs) -o $@
$(BUILD)/lib/libkiln.so: | $(BUILD)/lib/$(soname)
	$(call quiet,LN) ln -sf $(soname) $@

# The demangler comes from the C++ runtime. Its static part starts faster, where it is installed.
demangler = $(or $(wildcard $(shell $(CC) -print-file-name=libsupc++.a)),-l:libstdc++.so.6)
$(BUILD)/bin/kiln: $(tool_objects) $(BUILD)/lib/libkiln.a
	$(call quiet,LD) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(demangler) $(json_parser) $(codecs:%=-l%) $(system_libs) -o $@

$(BUILD)/include/kiln.h: runtime/kiln.h
	$(call quiet,CP) cp $< $@
$(BUILD)/share/kiln/%: mk/%
	@mkdir -p $(@D) && cp $< $@

# Programs should start anywhere, so they get each codec's static library if there is one that suits
# a shared library too. The linker takes nothing from a codec that a program does not use.
static_codec = -l:lib$1.a -Wl,--exclude-libs,lib$1.a
link_codec = $(shell $(CC) $(LDFLAGS) -shared -Wl,-u,ZSTD_decompress_usingDict,-u,lzma_raw_decoder \
    $(call static_codec,$1) -o /dev/null 2>/dev/null && echo $(call static_codec,$1) || \
    echo -Wl,--push-state,--as-needed -l$1 -Wl,--pop-state)
$(BUILD)/lib/pkgconfig/kiln.pc: kiln.pc.in $(BUILD)/lib/libkiln.a
	$(call quiet,PC) sed -e 's/@VERSION@/$(version)/' \
	    -e 's/@LIBS@/$(foreach codec,$(codecs),$(call link_codec,$(codec))) $(system_libs)/' $< >$@

root = '$(subst ','\'',$(DESTDIR)$(PREFIX))'
install: all
	@packaging/install.sh $(root) $(BUILD) 755 $(programs) 644 $(data) lib/libkiln.so $(data_patterns:%='%')
uninstall:
	@packaging/install.sh $(root)

setup:
	@scripts/setup.sh demo

# Each stage is a make of its own, since it needs what the one before installed or built.
in_kernels = $(MAKE) --no-print-directory -f kernels/Makefile KILN_PREFIX=$(BUILD) KILN_BUILD=$(BUILD)
kernels: all
	+@$(in_kernels) kernels

demo: setup
	+@$(MAKE) --no-print-directory all
	+@targets=$$(scripts/buildable-targets.sh $(BUILD)) && $(in_kernels) demo.targets="$$targets" run

# BENCH selects some of the benchmarks by name.
run_bench = KILN_PREFIX=$(BUILD) PYTHONDONTWRITEBYTECODE=1 python3 bench/run.py
bench:
	@scripts/setup.sh bench
	+@$(MAKE) --no-print-directory all
	$(run_bench) cpu $(BENCH)

bench-gpu: all
	$(run_bench) gpu $(BENCH)

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(patsubst %.o,%.d,$(runtime_objects) $(shared_objects) $(executor_objects) $(tool_objects))
