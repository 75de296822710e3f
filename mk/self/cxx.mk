# kiln.hpp, which every generated <name>.hpp includes.

data += include/kiln.hpp

$(BUILD)/include/kiln.hpp: runtime/kiln.hpp
	$(call quiet,CP) cp $< $@
