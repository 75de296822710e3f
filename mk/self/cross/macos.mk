# All of kiln for macOS: the command, the rules, and the loader with its Metal driver.
#
#     gmake -f platforms/macos.mk install PREFIX=... prefix=$(brew --prefix)
#
# It takes the variables of platform.mk, and needs GNU Make 4.3 or later, as kiln's rules do.

BUILD ?= build
PREFIX ?= /usr/local
PLATFORM ?= $(subst arm64,aarch64,$(shell uname -m))-macos
WARNINGS ?= -Wall -Wextra
XXHASH_H ?= $(firstword $(wildcard $(prefix)/include/xxhash.h /usr/local/include/xxhash.h /usr/include/xxhash.h))
command_flags := -include linux_names.h
# Only GNU's C++ library has the weak symbol, and Apple's linker must be told that it may be missing.
command_libs := -lc++abi -lzip -lcrypto -lz -Wl,-U,___gcclibcxx_demangle_callback

include mk/self/cross/platform.mk mk/self/core/command.mk mk/self/cxx.mk

.DEFAULT_GOAL := all
.PHONY: all install
installed := bin/kiln include/kiln.h include/kiln.hpp lib/pkgconfig/kiln.pc $(files) $(shipped_rules)
all: $(installed:%=$(BUILD)/%)

$(BUILD)/lib/pkgconfig/kiln.pc: $(out)/pkgconfig/kiln.pc
	$(call quiet,PC) sed '/^prefix=/s|/\.\.$$||' $< >$@

# Each file is removed first: macOS keeps the signature of a program that is overwritten in place.
root = '$(subst ','\'',$(DESTDIR)$(PREFIX))'
install: all
	@for file in $(installed); do \
	    mkdir -p $(root)/$${file%/*} && rm -f $(root)/$$file && cp $(BUILD)/$$file $(root)/$$file || exit; done
