# One platform's loader, in $(BUILD)/lib/$(PLATFORM)/. mk/self/platforms.mk runs this, and hands on
# <platform>.cc, .ar, .flags and .prefix as cc, ar, flags and prefix.

processor := $(firstword $(subst -, ,$(PLATFORM)))
system := $(lastword $(subst -, ,$(PLATFORM)))
tools := $(or $(KILN_TOOLS),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kiln)
first_program = $(firstword $(foreach name,$1,$(if $(shell command -v $(name)),$(name))) $1)

# Where zstd and liblzma for that platform are, unless the compiler finds them by itself.
prefix := $(firstword $(wildcard $(tools)/$(PLATFORM)/Library $(tools)/$(PLATFORM)))
flags := -O2 -g

ifeq ($(system),linux)
cc := $(processor)-linux-gnu-gcc
ar := $(processor)-linux-gnu-ar
system_libs := -ldl -lpthread
else ifeq ($(system),windows)
cc := $(processor)-w64-mingw32-gcc
ar := $(processor)-w64-mingw32-ar
system_flags := -D__USE_MINGW_ANSI_STDIO=1 -D_WIN32_WINNT=0x0602
else
# Off a Mac, the C library's headers and its list of symbols come from Zig's package.
darwin := $(tools)/zig/lib/zig/libc
cc := $(if $(filter Darwin,$(shell uname)),cc,$(call first_program,clang-19 clang) -fuse-ld=lld \
    -nostdlibinc -isystem $(darwin)/include/any-macos-any -L$(darwin)/darwin -Qunused-arguments) \
    --target=$(processor:aarch64=arm64)-apple-macos13
ar := $(call first_program,llvm-ar-19 llvm-ar ar)
system_flags := -Iruntime/base/macos/include
endif

out := $(BUILD)/lib/$(PLATFORM)
work := $(BUILD)/obj/$(PLATFORM)
search := $(if $(prefix),-isystem $(prefix)/include)
library_search := $(if $(prefix),-L$(prefix)/lib)
has_header = $(shell $(cc) $(search) -E -include $1 -x c /dev/null >/dev/null 2>&1 && echo yes)
lzma := $(if $(call has_header,lzma.h),lzma)
compile := $(cc) -std=c11 $(flags) $(WARNINGS) $(system_flags) -D_GNU_SOURCE $(if $(lzma),-DKILN_HAVE_LZMA) \
    $(search) -isystem $(work)/include
link := $(cc) $(flags)
archive := ZERO_AR_DATE=1 $(ar) rcs
configuration := $(work)/command

# A codec's static library is preferred, so that programs start anywhere.
archive_of = $(wildcard $(if $(prefix),$(prefix)/lib/lib$1.a,$(shell $(cc) -print-file-name=lib$1.a)))
libs = $(strip $(library_search) $(foreach codec,zstd $(lzma),$(or $(call archive_of,$(codec)),-l$(codec))) $(system_libs))

.DEFAULT_GOAL := loader
include mk/self/core/loader.mk
files := $(loader_files) $(shared_files) lib/$(PLATFORM)/pkgconfig/kiln.pc
include mk/self/cross/interop.mk mk/self/cross/shim.mk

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
$(configuration): force
	$(if $(XXHASH_H),,$(error kiln needs xxhash.h; install xxHash, or set XXHASH_H to its path))
	@mkdir -p $(work)/include && { cmp -s $(XXHASH_H) $(work)/include/xxhash.h || cp $(XXHASH_H) $(work)/include; }
	@echo $(compile) $(libs) $(runtime_sources) | cmp -s - $@ || echo $(compile) $(libs) $(runtime_sources) >$@

$(out)/pkgconfig/kiln.pc: mk/self/pkgconfig/cross.pc.in $(configuration)
	$(call quiet,PC) sed -e 's/@VERSION@/$(version)/' -e 's/@PLATFORM@/$(PLATFORM)/' -e 's|@LIBS@|$(libs)|' $< >$@
