# Interop for another platform, with Direct3D on Windows. platforms/loader.mk includes this.

ifeq ($(filter 0,$(INTEROP))$(filter macos,$(system)),)
interop_sources := $(sort $(wildcard interop/*.c $(if $(filter windows,$(system)),interop/direct3d/*.c)))
interop_objects := $(interop_sources:%.c=$(work)/%.o)
files += $(addprefix lib/$(PLATFORM)/,libkiln-interop.a pkgconfig/kiln-interop.pc)

$(interop_objects): extra := -Iinterop
$(out)/libkiln-interop.a: $(interop_objects)
	$(call say,AR) rm -f $@ && $(ar) rcsD $@ $^
$(out)/pkgconfig/kiln-interop.pc: interop/kiln-interop.pc.in runtime/kiln.h
	$(call say,PC) sed -e 's|@UP@|../../..|' -e 's|@LIB@|lib/$(PLATFORM)|' -e 's/@VERSION@/$(version)/' $< >$@

-include $(wildcard $(interop_objects:.o=.d))
endif
