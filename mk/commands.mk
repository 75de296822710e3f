# `make kiln-compile-commands` adds the kernels to a compile_commands.json, without compiling them.
# sources.mk gives it each front end's recipe as a prerequisite, and the sources in kiln.fronts.<recipe>.

kiln.fronts_list = $(KILN_BUILD)/kiln/fronts.list
kiln.commands_file = $(or $(KILN_COMPILE_COMMANDS),$(KILN_BUILD)/compile_commands.json)

.PHONY: kiln-compile-commands
kiln-compile-commands: | $(KILN_LIBS:%=$(patsubst ./%,%,$(KILN_BUILD))/kiln/%/sources.list)
	$(if $(kiln.pretending),,$(file >$(kiln.fronts_list),$(foreach recipe,$^,$(addprefix $(recipe)|,$(kiln.fronts.$(recipe))))))$(kiln.run) \
	    commands -o $(call kiln.quote,$(kiln.commands_file)) $(kiln.fronts_list)
