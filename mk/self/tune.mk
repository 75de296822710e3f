# libkiln-tune.a, the part of `kiln tune` that users link into their tuning program.

tune_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard runtime/addons/tune/*.c)))
data += include/kiln_tune.h lib/libkiln-tune.a lib/pkgconfig/kiln-tune.pc

$(BUILD)/lib/libkiln-tune.a: $(tune_objects)
	$(call quiet,AR) rm -f $@ && $(AR) rcsD $@ $^
$(BUILD)/include/kiln_tune.h: runtime/addons/tune/kiln_tune.h
	$(call quiet,CP) cp $< $@
$(BUILD)/lib/pkgconfig/kiln-tune.pc: mk/self/pkgconfig/kiln-tune.pc.in runtime/kiln.h
	$(call quiet,PC) sed 's/@VERSION@/$(version)/' $< >$@

-include $(tune_objects:.o=.d)
