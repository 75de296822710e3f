# The drop-in stubs: see docs/stubs.md. STUBS=0 leaves them out.

stubs_machine := $(shell $(CC) -dumpmachine)
stubs_left_out := $(strip $(if $(filter 0,$(STUBS)),STUBS=0,\
    $(if $(and $(findstring linux,$(stubs_machine)),$(filter x86_64-% aarch64-%,$(stubs_machine))),,\
        they are written for Linux on x86-64 and aarch64; this is $(stubs_machine))))
stub_libraries := $(if $(stubs_left_out),,cuda nvrtc hip hiprtc)
data += $(stub_libraries:%=lib/libkiln-%.a) $(stub_libraries:%=lib/pkgconfig/kiln-%.pc)

stubs_in := runtime/addons/stubs
stubs_out := $(BUILD)/obj/stubs
stubs_verdict := $(stubs_out)/$(if $(stubs_left_out),left-out,enabled)
all: $(stubs_verdict)
$(stubs_verdict):
	@mkdir -p $(@D) && rm -f $(@D)/left-out $(@D)/enabled && touch $@
	@echo '  $(if $(stubs_left_out),left out: stubs ($(stubs_left_out)),enabled:  stubs $(stub_libraries:%=kiln-%))'

stub_objects := $(patsubst $(stubs_in)/%.c,$(stubs_out)/%.o,$(wildcard $(stubs_in)/*.c))
$(stub_objects): $(stubs_out)/%.o: $(stubs_in)/%.c $(stubs_in)/stub.h mk/self/stubs.mk
	$(call quiet,CC) $(compile) -fPIC -fvisibility=hidden $(call includes_for,$<) -Os -fno-lto -MMD -MP -c $< -o $@

-include $(stub_objects:.o=.d)

# The loader's search for a vendor's library, which needs only libc.
stubs_search := $(addprefix $(work)/runtime/base/,library_search.o vendor_library.o)

assemble_stub = $(CC) $(CPPFLAGS) $(CFLAGS) -g0 -c $< -o $@
$(stubs_out)/first_call.o: $(stubs_in)/first_call.S $(stubs_in)/assembly.inc
	$(call quiet,AS) $(assemble_stub)
$(stubs_out)/%-jumps.o: $(stubs_in)/jumps.S $(stubs_in)/%.names $(stubs_in)/assembly.inc
	$(call quiet,AS) sed 's/^/stub /' $(stubs_in)/$*.names >$(@:.o=.inc) && \
	    $(assemble_stub) -I$(@D) -DAPI=kiln_stub_$* '-DNAMES="$(@F:.o=.inc)"'

# Like libamdhip64, kiln-hip also brings hiprtc and HSA. A program gets only the members it calls.
$(BUILD)/lib/libkiln-cuda.a: $(stubs_out)/cuda-jumps.o
$(BUILD)/lib/libkiln-nvrtc.a: $(stubs_out)/nvrtc-jumps.o
$(BUILD)/lib/libkiln-hip.a: $(addprefix $(stubs_out)/,hip-jumps.o hsa-jumps.o hiprtc-jumps.o)
$(BUILD)/lib/libkiln-hiprtc.a: $(stubs_out)/hiprtc-jumps.o
$(stub_libraries:%=$(BUILD)/lib/libkiln-%.a): $(stub_objects) $(stubs_out)/first_call.o $(stubs_search)
	$(call quiet,AR) rm -f $@ && $(AR) rcsD $@ $^

$(stub_libraries:%=$(BUILD)/lib/pkgconfig/kiln-%.pc): $(BUILD)/lib/pkgconfig/kiln-%.pc: mk/self/pkgconfig/stub.pc.in runtime/kiln.h
	$(call quiet,PC) sed -e 's/@NAME@/$*/' -e 's/@VERSION@/$(version)/' \
	    -e 's/@REPLACES@/-l$(patsubst hip,amdhip64,$*)/' $< >$@
