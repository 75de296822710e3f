# Interop for another platform, with Direct3D on Windows. mk/self/cross/platform.mk includes this.

ifeq ($(filter 0,$(INTEROP))$(filter macos,$(system)),)
interop_sources := $(sort $(wildcard $(addprefix runtime/addons/interop/,*.c $(if $(filter windows,$(system)),direct3d/*.c))))
interop_objects := $(interop_sources:%.c=$(work)/%.o)
files += $(addprefix lib/$(PLATFORM)/,libkiln-interop.a pkgconfig/kiln-interop.pc)

$(out)/libkiln-interop.a: $(interop_objects)
	$(call quiet,AR) rm -f $@ && $(archive) $@ $^
$(out)/pkgconfig/kiln-interop.pc: mk/self/pkgconfig/kiln-interop.pc.in runtime/kiln.h
	$(call quiet,PC) sed -e 's|@UP@|../../..|' -e 's|@LIB@|lib/$(PLATFORM)|' -e 's/@VERSION@/$(version)/' $< >$@

-include $(wildcard $(interop_objects:.o=.d))
endif
