# One platform's loader, in $(BUILD)/lib/$(PLATFORM)/. platforms/part.mk runs this, and hands on
# <platform>.cc, .ar, .flags and .prefix as cc, ar, flags and prefix.

processor := $(firstword $(subst -, ,$(PLATFORM)))
system := $(lastword $(subst -, ,$(PLATFORM)))
tools := $(or $(KILN_TOOLS),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kiln)
first_program = $(firstword $(foreach name,$1,$(if $(shell command -v $(name)),$(name))) $1)

# Where zstd and liblzma for that platform are, unless the compiler finds them by itself.
prefix := $(firstword $(wildcard $(tools)/$(PLATFORM)/Library $(tools)/$(PLATFORM)))
flags := -O2 -g
linux_only := runtime/host.c runtime/dynlib.c runtime/os_module.c
sources := $(sort $(wildcard runtime/*.c))
static := libkiln.a

ifeq ($(system),linux)
cc := $(processor)-linux-gnu-gcc
ar := $(processor)-linux-gnu-ar
executor_sources := $(sort $(wildcard runtime/host/*.c))
static += libkiln-host.a
shared := libkiln.so.0
shared_flags := -shared -Wl,-soname,$(shared)
system_libs := -ldl -lpthread
else
sources := $(filter-out $(linux_only),$(sources)) $(wildcard platforms/*.c platforms/$(system)/*.c)
endif

ifeq ($(system),windows)
cc := $(processor)-w64-mingw32-gcc
ar := $(processor)-w64-mingw32-ar
sources := $(filter-out runtime/os_map.c,$(sources))
shared := kiln.dll
imports := kiln.lib
shared_flags = -shared -static-libgcc -Wl,--no-insert-timestamp,--out-implib,$(out)/$(imports)
system_flags := -D__USE_MINGW_ANSI_STDIO=1 -D_WIN32_WINNT=0x0602
export_flag := '-DKILN_API=__declspec(dllexport)'
else
system_flags := -fPIC -fvisibility=hidden
export_flag := '-DKILN_API=__attribute__((visibility("default")))'
endif

ifeq ($(system),macos)
# Off a Mac, the C library's headers and its list of symbols come from Zig's package.
darwin := $(tools)/zig/lib/zig/libc
cc := $(if $(filter Darwin,$(shell uname)),cc,$(call first_program,clang-19 clang) -fuse-ld=lld \
    -nostdlibinc -isystem $(darwin)/include/any-macos-any -L$(darwin)/darwin -Qunused-arguments) \
    --target=$(processor:aarch64=arm64)-apple-macos13
ar := $(call first_program,llvm-ar-19 llvm-ar ar)
sources += $(wildcard platforms/metal/*.c)
system_flags += -Iplatforms/macos/include
shared := libkiln.0.dylib
shared_flags := -dynamiclib -Wl,-install_name,@rpath/$(shared)
endif

out := $(BUILD)/lib/$(PLATFORM)
work := $(BUILD)/obj/$(PLATFORM)
search := $(if $(prefix),-isystem $(prefix)/include)
library_search := $(if $(prefix),-L$(prefix)/lib)
has_header = $(shell $(cc) $(search) -E -include $1 -x c /dev/null >/dev/null 2>&1 && echo yes)
lzma := $(if $(call has_header,lzma.h),lzma)
sources := $(filter-out $(if $(lzma)$(filter windows,$(system)),platforms/no_lzma.c),$(sources))
compile := $(cc) -std=c11 $(flags) $(WARNINGS) $(system_flags) -ffunction-sections -fdata-sections \
    -D_GNU_SOURCE $(if $(lzma),-DKILN_HAVE_LZMA) -Iruntime -Iplatforms -Imk/include/host \
    $(search) -isystem $(work)/include
files := $(addprefix lib/$(PLATFORM)/,$(static) $(shared) $(imports) pkgconfig/kiln.pc)
say = $(if $(filter 1,$V),,@echo '  $1 $(@:$(BUILD)/%=%)' &&) mkdir -p $(@D) &&

# A codec's static library is preferred, so that programs start anywhere.
archive_of = $(wildcard $(if $(prefix),$(prefix)/lib/lib$1.a,$(shell $(cc) -print-file-name=lib$1.a)))
libs = $(strip $(library_search) $(foreach codec,zstd $(lzma),$(or $(call archive_of,$(codec)),-l$(codec))) $(system_libs))

.DEFAULT_GOAL := loader
include interop/cross.mk

.PHONY: loader files obstacle force
.DELETE_ON_ERROR:
loader: $(files:%=$(BUILD)/%)
	@:
files:
	@echo $(files)
obstacle:
	@echo '$(if $(shell command -v $(firstword $(cc))),$(if $(call has_header,stdio.h),$(if $(call has_header,zstd.h),,its \
	    compiler finds no zstd.h; set $(PLATFORM).prefix),its compiler finds no C library; set $(PLATFORM).cc),there \
	    is no $(firstword $(cc)); install it or set $(PLATFORM).cc)'

# Another compiler or other flags rebuild everything. xxHash is one header, the same everywhere.
$(work)/command: force
	$(if $(XXHASH_H),,$(error kiln needs xxhash.h; install xxHash, or set XXHASH_H to its path))
	@mkdir -p $(work)/include && { cmp -s $(XXHASH_H) $(work)/include/xxhash.h || cp $(XXHASH_H) $(work)/include; }
	@echo $(compile) $(libs) $(sources) | cmp -s - $@ || echo $(compile) $(libs) $(sources) >$@

$(work)/%.o: %.c $(work)/command platforms/loader.mk
	$(call say,CC) $(compile) $(extra) -MMD -MP -c $< -o $@
$(work)/shared/%.o: %.c $(work)/command platforms/loader.mk
	$(call say,CC) $(compile) $(export_flag) -MMD -MP -c $< -o $@
$(executor_sources:%.c=$(work)/%.o): extra := -g0 -fno-lto -fcf-protection=none

$(out)/libkiln.a: $(sources:%.c=$(work)/%.o)
$(out)/libkiln-host.a: $(executor_sources:%.c=$(work)/%.o)
$(static:%=$(out)/%):
	$(call say,AR) rm -f $@ && ZERO_AR_DATE=1 $(ar) rcs $@ $^

$(addprefix $(out)/,$(shared) $(imports)) &: $(sources:%.c=$(work)/shared/%.o)
	$(call say,LD) $(cc) $(flags) $(shared_flags) $^ $(libs) -o $(out)/$(shared)

$(out)/pkgconfig/kiln.pc: platforms/kiln.pc.in $(work)/command
	$(call say,PC) sed -e 's/@VERSION@/$(version)/' -e 's/@PLATFORM@/$(PLATFORM)/' -e 's|@LIBS@|$(libs)|' $< >$@

-include $(wildcard $(patsubst %.c,$(work)/%.d,$(sources) $(sources:%=shared/%) $(executor_sources)))
