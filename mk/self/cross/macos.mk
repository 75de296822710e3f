# All of kiln for macOS: the command, the rules, and the loader with its Metal driver.
#
#     gmake -f platforms/macos.mk install PREFIX=... prefix=$(brew --prefix)
#
# It takes the variables of loader.mk, and needs GNU Make 4.3 or later, as kiln's rules do.

BUILD ?= build
PREFIX ?= /usr/local
PLATFORM ?= $(subst arm64,aarch64,$(shell uname -m))-macos
WARNINGS ?= -Wall -Wextra
XXHASH_H ?= $(firstword $(wildcard $(prefix)/include/xxhash.h /usr/local/include/xxhash.h /usr/include/xxhash.h))
version := $(shell sed -n 's/^.define KILN_VERSION "\(.*\)"/\1/p' runtime/kiln.h)
demangler := -lc++abi

.PHONY: all install
all:
include platforms/loader.mk

command_objects := $(patsubst %.c,$(work)/%.o,$(sort $(wildcard support/*.c embed/*.c tools/*.c tools/*/*.c)))
$(command_objects): extra := -include linux_names.h -Isupport -Iembed -Itools
# Only GNU's C++ library has the weak symbol, and Apple's linker must be told that it may be missing.
$(BUILD)/bin/kiln: $(command_objects) $(out)/libkiln.a
	$(call say,LD) $(cc) $(flags) $^ $(libs) $(demangler) -Wl,-U,___gcclibcxx_demangle_callback -o $@

rule_files := $(wildcard mk/*.mk mk/include/*.h mk/include/*/*.* mk/include/*/*/*.h)
installed := bin/kiln include/kiln.h lib/pkgconfig/kiln.pc $(files) $(rule_files:mk/%=share/kiln/%)
all: $(installed:%=$(BUILD)/%)

$(BUILD)/share/kiln/%: mk/%
	@mkdir -p $(@D) && cp $< $@
$(BUILD)/include/kiln.h: runtime/kiln.h
	$(call say,CP) cp $< $@
$(BUILD)/lib/pkgconfig/kiln.pc: $(out)/pkgconfig/kiln.pc
	$(call say,PC) sed '/^prefix=/s|/\.\.$$||' $< >$@

# Each file is removed first: macOS keeps the signature of a program that is overwritten in place.
root = '$(subst ','\'',$(DESTDIR)$(PREFIX))'
install: all
	@for file in $(installed); do \
	    mkdir -p $(root)/$${file%/*} && rm -f $(root)/$$file && cp $(BUILD)/$$file $(root)/$$file || exit; done

-include $(wildcard $(command_objects:.o=.d))
