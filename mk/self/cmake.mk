# The CMake package.
data += $(patsubst cmake/%,lib/cmake/kiln/%,$(wildcard cmake/*.cmake))
$(BUILD)/lib/cmake/kiln/%: cmake/%
	@mkdir -p $(@D) && cp $< $@
