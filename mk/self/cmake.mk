# The CMake package.
data += $(patsubst mk/cmake/%,lib/cmake/kiln/%,$(wildcard mk/cmake/*.cmake))
$(BUILD)/lib/cmake/kiln/%: mk/cmake/%
	@mkdir -p $(@D) && cp $< $@
