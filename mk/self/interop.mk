# Graphics interop: see docs/interop.md. INTEROP=0 leaves it out. cross/interop.mk builds it for the
# platforms in CROSS.

interop_wanted := $(if $(filter 0,$(INTEROP)),,yes)
data += $(if $(interop_wanted),include/kiln_interop.h lib/libkiln-interop.a lib/pkgconfig/kiln-interop.pc)

# mk/self/platforms.mk sets cross_enabled, and prints this.
interop_report = $(if $(interop_wanted),'  enabled:  Vulkan interop' '  $(if $(filter %-windows,$(cross_enabled)),enabled:  Direct3D \
    interop,left out: Direct3D interop (CROSS has no Windows loader))','  left out: interop (INTEROP=0)')
addon_reports += $(interop_report)

interop_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard runtime/addons/interop/*.c)))
$(BUILD)/lib/libkiln-interop.a: $(interop_objects)
	$(call quiet,AR) rm -f $@ && $(AR) rcsD $@ $^
$(BUILD)/include/kiln_interop.h: runtime/addons/interop/kiln_interop.h
	$(call quiet,CP) cp $< $@
$(BUILD)/lib/pkgconfig/kiln-interop.pc: mk/self/pkgconfig/kiln-interop.pc.in runtime/kiln.h
	$(call quiet,PC) sed -e 's|@UP@|../..|' -e 's|@LIB@|lib|' -e 's/@VERSION@/$(version)/' $< >$@

-include $(interop_objects:.o=.d)
