# The shim of shrunk binaries, in its shared and its static form, for one Linux processor. It comes after
# loader.mk, and also takes:
#
#   shim_processor   x86_64 or aarch64
#   shim_zstd        a libzstd.a that suits a shared library
#
# Both forms hold all that they need but the C library.

shim_in := runtime/addons/shim
shim_library := lib/kiln/$(shim_processor)/libkiln-shim-$(version).so
shim_static_files := $(patsubst $(BUILD)/%,%,$(out)/libkiln-shrink.a $(out)/pkgconfig/kiln-shrink.pc)
shim_entries := $(shell sed -n 's/^KILN_[A-Z]*.[a-z]*, \([A-Za-z0-9_]*\),.*/\1/p' $(shim_in)/entries.def)

shim_shared_only := link_shared old_glibc
shim_static_only := link_static
shim_common := $(filter-out entries $(shim_shared_only) $(shim_static_only),\
    $(basename $(notdir $(sort $(wildcard $(shim_in)/*.c)))))
shim_shared_objects := $(patsubst %,$(work)/$(shim_in)/%.o,$(shim_common) $(shim_shared_only) entries thunks)
shim_static_objects := $(patsubst %,$(work)/$(shim_in)/%.o,$(shim_common) $(shim_static_only) static/entries static/thunks)

# The entry points have names that only the assembler sees.
$(shim_shared_objects) $(shim_static_objects): extra += -fno-lto
$(work)/$(shim_in)/static/%.o: extra += -DKILN_SHIM_STATIC
$(work)/$(shim_in)/static/entries.o: $(shim_in)/entries.c $(configuration) | $(BUILD)/include/kiln.h
	$(call quiet,CC) $(compile_source)
$(work)/$(shim_in)/thunks.o $(work)/$(shim_in)/static/thunks.o: $(shim_in)/thunks.S runtime/kiln.h $(configuration)
	$(call quiet,AS) $(link) $(extra) -g0 -Iruntime/addons/stubs -DPREFIX=kiln$(version)_ -MMD -MP -c $< -o $@

# Linked against this empty C library, the shim asks for no symbol versions, and so loads under an older
# glibc than this machine's.
$(work)/$(shim_in)/libc.so: $(configuration)
	$(call quiet,LD) $(link) -shared -nostdlib -Wl,-soname,libc.so.6 -x c /dev/null -o $@

# Other binaries' calls may lead into the shim, so it is never unloaded. It travels with users' files,
# so it is stripped.
$(BUILD)/$(shim_library): $(shim_shared_objects) $(out)/libkiln.a $(work)/$(shim_in)/libc.so
	$(call quiet,LD) $(link) -shared -nodefaultlibs -s -Wl,-soname,$(@F),--gc-sections,--exclude-libs,ALL,-Bsymbolic \
	    -Wl,-z,nodelete,-z,now,-z,relro,--no-as-needed $^ $(shim_zstd) -l:libc_nonshared.a -lgcc -o $@

# One object with no global names but the entry points, which therefore cannot clash with a program's own
# zstd or kiln.
shim_globals := kiln_shim_static_marker $(shim_entries:%=__wrap_%)
$(work)/$(shim_in)/kiln-shrink.o: $(shim_static_objects) $(out)/libkiln.a
	$(call quiet,LD) $(link) -r -nostdlib -Wl,--gc-sections $(shim_globals:%=-u %) $^ $(shim_zstd) -o $@ && \
	    $$($(link) -print-prog-name=objcopy) --strip-debug --strip-unneeded $(shim_globals:%=-G %) $@
$(out)/libkiln-shrink.a: $(work)/$(shim_in)/kiln-shrink.o
	$(call quiet,AR) rm -f $@ && $(archive) $@ $^

# nvcc knows -Xlinker, as gcc and clang do, but not -Wl.
$(out)/pkgconfig/kiln-shrink.pc: mk/self/pkgconfig/kiln-shrink.pc.in $(shim_in)/entries.def runtime/kiln.h
	$(call quiet,PC) sed -e 's/@VERSION@/$(version)/' -e 's/@WRAP@/$(shim_entries:%=-Xlinker --wrap=%)/' $< >$@

-include $(wildcard $(patsubst %.o,%.d,$(sort $(shim_shared_objects) $(shim_static_objects))))
