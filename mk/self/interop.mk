# Graphics interop: see docs/interop.md. INTEROP=0 leaves it out. cross.mk builds it for the
# platforms in CROSS.

interop_wanted := $(if $(filter 0,$(INTEROP)),,yes)
data += $(if $(interop_wanted),include/kiln_interop.h lib/libkiln-interop.a lib/pkgconfig/kiln-interop.pc)

# platforms/part.mk sets cross_enabled, and prints this.
interop_report = $(if $(interop_wanted),'  enabled:  Vulkan interop' '  $(if $(filter %-windows,$(cross_enabled)),enabled:  Direct3D \
    interop,left out: Direct3D interop (CROSS has no Windows loader))','  left out: interop (INTEROP=0)')
part_reports += $(interop_report)

interop_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard interop/*.c)))
$(interop_objects): $(BUILD)/obj/%.o: %.c interop/part.mk
	$(call quiet,CC) $(compile) $(library_flags)
$(BUILD)/lib/libkiln-interop.a: $(interop_objects)
	$(call quiet,AR) rm -f $@ && $(AR) rcsD $@ $^
$(BUILD)/include/kiln_interop.h: interop/kiln_interop.h
	$(call quiet,CP) cp $< $@
$(BUILD)/lib/pkgconfig/kiln-interop.pc: interop/kiln-interop.pc.in runtime/kiln.h
	$(call quiet,PC) sed -e 's|@UP@|../..|' -e 's|@LIB@|lib|' -e 's/@VERSION@/$(version)/' $< >$@

-include $(interop_objects:.o=.d)
