# `make python`: the Python package in $(BUILD)/python/kiln, with an installation of kiln inside it.
# pip gets here through mk/self/packaging/wheel_build.py. It needs Python's headers, so `all` leaves it out.

python_package := $(BUILD)/python/kiln
python_objects := $(patsubst %.c,$(work)/%.o,$(sort $(wildcard runtime/addons/python/*.c)))
python_files := $(patsubst runtime/addons/python/kiln/%,$(python_package)/%,\
    $(wildcard $(addprefix runtime/addons/python/kiln/,*.py *.pyi py.typed)))

$(python_objects): extra += -isystem '$(shell '$(or $(PYTHON),python3)' -c 'import sysconfig; print(sysconfig.get_path("include"))')'

.PHONY: python
python: all $(python_files) $(python_package)/_native.abi3.so
	@mk/self/packaging/install.sh $(python_package)/prefix $(BUILD) 755 $(programs) \
	    644 $(data) lib/libkiln.so $(data_patterns:%='%') >/dev/null

$(python_files): $(python_package)/%: runtime/addons/python/kiln/%
	@mkdir -p $(@D) && cp $< $@

# It links the loader as a user's program does, so with static codecs where there are some.
$(python_package)/_native.abi3.so: $(python_objects) $(BUILD)/lib/libkiln.a $(BUILD)/lib/pkgconfig/kiln.pc
	$(call quiet,LD) $(link) -shared -Wl,--gc-sections $(python_objects) \
	    $(shell sed -n 's|$${libdir}|$(BUILD)/lib|; s/^Libs: //p' $(BUILD)/lib/pkgconfig/kiln.pc) -lm -o $@

-include $(python_objects:.o=.d)
