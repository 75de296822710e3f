# libkiln-tune.a, the part of `kiln tune` that users link into their tuning program.

tune_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard tune/*.c)))
data += include/kiln_tune.h lib/libkiln-tune.a lib/pkgconfig/kiln-tune.pc

$(tune_objects): $(BUILD)/obj/%.o: %.c Makefile $(BUILD)/include/kiln.h
	$(call quiet,CC) $(compile) $(library_flags)
$(BUILD)/lib/libkiln-tune.a: $(tune_objects)
	$(call quiet,AR) rm -f $@ && $(AR) rcsD $@ $^
$(BUILD)/include/kiln_tune.h: tune/kiln_tune.h
	$(call quiet,CP) cp $< $@
$(BUILD)/lib/pkgconfig/kiln-tune.pc: tune/kiln-tune.pc.in runtime/kiln.h
	$(call quiet,PC) sed 's/@VERSION@/$(version)/' $< >$@

-include $(tune_objects:.o=.d)
