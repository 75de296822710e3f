# The command and the users' rules. It comes after loader.mk, and also takes:
#
#   command_flags   more flags for the command's sources
#   command_libs    the libraries that it needs beyond the loader's

# The command reads every platform's files, wherever it runs.
tool_sources := $(call sources_in,$(filter embed/% tools/%,$(folders))) $(filter-out $(runtime_sources),\
    runtime/pack/foreign.c $(addprefix runtime/driver/metal/,air.c bitstream.c function_list.c))
tool_objects := $(tool_sources:%.c=$(work)/%.o)
$(tool_objects): extra += $(command_flags)

$(BUILD)/bin/kiln: $(tool_objects) $(out)/libkiln.a
	$(call quiet,LD) $(link) $^ $(command_libs) $(libs) -o $@

rule_files := $(wildcard mk/*.mk mk/*.py) $(sort $(shell find mk/include -type f))
shipped_rules := $(rule_files:mk/%=share/kiln/%) share/kiln/include/host/kiln_host_abi.h

$(BUILD)/share/kiln/%: mk/%
	@mkdir -p $(@D) && cp $< $@
$(BUILD)/share/kiln/include/host/kiln_host_abi.h: runtime/driver/host/kiln_host_abi.h
	@mkdir -p $(@D) && cp $< $@

-include $(tool_objects:.o=.d)
