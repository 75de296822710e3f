# The loader's libraries, for this machine or for another platform. The file that includes this one sets:
#
#   system            linux, windows or macos
#   work, out         the folders for objects, and for libraries
#   compile, link     the commands, less their inputs and outputs
#   archive           likewise
#   libs              the libraries that the loader needs
#   lzma              not empty if liblzma is among them
#   configuration     a file that changes when these do

include mk/self/core/folders.mk

version := $(shell sed -n 's/^.define KILN_VERSION "\(.*\)"/\1/p' runtime/kiln.h)

# Prints one short line for a recipe, unless V=1. Usage: $(call quiet,WORD) COMMAND
quiet = $(if $(filter 1,$V),,@echo '  $1 $(@:$(BUILD)/%=%)' &&) mkdir -p $(@D) &&

# The sources that only some systems have.
linux.sources := runtime/base/dynlib.c runtime/base/os_module.c runtime/base/os_map.c \
    runtime/base/library_search.c runtime/driver/in_order.c $(addprefix runtime/driver/host/,host.c host_streams.c)
windows.sources := $(wildcard runtime/base/windows/*.c) runtime/driver/host/no_host.c runtime/pack/foreign.c
macos.sources := $(wildcard runtime/base/macos/*.c runtime/driver/metal/*.c) runtime/base/os_map.c runtime/driver/in_order.c \
    runtime/driver/host/no_host.c runtime/pack/foreign.c
runtime_sources := $(sort $($(system).sources) \
    $(filter-out $(linux.sources) $(windows.sources) $(macos.sources),\
        $(call sources_in,runtime/base runtime/codec runtime/pack runtime/driver runtime/loader)))
executor_sources := $(if $(filter linux,$(system)),$(call sources_in,runtime/driver/host/executor))

linux.shared := libkiln.so.0
linux.shared_flags := -shared -Wl,-soname,$(linux.shared)
windows.shared := kiln.dll kiln.lib
windows.shared_flags := -shared -static-libgcc -Wl,--no-insert-timestamp,--out-implib,$(out)/kiln.lib
macos.shared := libkiln.0.dylib
macos.shared_flags := -dynamiclib -Wl,-install_name,@rpath/$(macos.shared)
loader_files := $(patsubst $(BUILD)/%,%,$(addprefix $(out)/,libkiln.a $(if $(executor_sources),libkiln-host.a)))
shared_files := $(patsubst $(BUILD)/%,%,$(addprefix $(out)/,$($(system).shared)))

ifeq ($(system),windows)
library_flags := -ffunction-sections -fdata-sections
export_flag := '-DKILN_API=__declspec(dllexport)'
else
library_flags := -ffunction-sections -fdata-sections -fPIC -fvisibility=hidden
export_flag := '-DKILN_API=__attribute__((visibility("default")))'
endif

runtime_objects := $(runtime_sources:%.c=$(work)/%.o)
shared_objects := $(runtime_sources:%.c=$(work)/shared/%.o)
executor_objects := $(executor_sources:%.c=$(work)/%.o)

# An object's own flags go in its variable `extra`.
compile_source = $(compile) $(call includes_for,$<) $(if $(filter runtime/%,$<),$(library_flags)) $(extra) \
    -MMD -MP -c $< -o $@
$(work)/%.o: %.c $(configuration) $(wildcard mk/self/core/*.mk) | $(BUILD)/include/kiln.h
	$(call quiet,CC) $(compile_source)
$(work)/shared/%.o: %.c $(configuration) $(wildcard mk/self/core/*.mk) | $(BUILD)/include/kiln.h
	$(call quiet,CC) $(compile_source) $(export_flag)

# Most of the loader runs once a process, so it is built for size. Only the launch path has unwind
# tables, by which profilers find a launch's caller; debuggers read the debug information.
ifeq ($(system),linux)
loader_objects := $(filter-out $(work)/runtime/codec/% $(work)/shared/runtime/codec/% %/xxhash.o,\
    $(runtime_objects) $(shared_objects))
$(filter-out %launch.o,$(loader_objects)): extra += -Os
$(filter-out %launch.o %/library.o %/traits.o,$(loader_objects)): extra += -fno-asynchronous-unwind-tables
endif

# The executor goes into users' images: no debug paths, no sanitizer, and no shadow stack, which
# its fibers would break.
$(executor_objects): extra += -g0 -fno-sanitize=all -fno-lto -fcf-protection=none

$(out)/libkiln.a: $(runtime_objects)
$(out)/libkiln-host.a: $(executor_objects)
$(out)/libkiln.a $(out)/libkiln-host.a:
	$(call quiet,AR) rm -f $@ && $(archive) $@ $^

$(shared_files:%=$(BUILD)/%) &: $(shared_objects)
	$(call quiet,LD) $(link) $($(system).shared_flags) $^ $(libs) -o $(BUILD)/$(firstword $(shared_files))

$(BUILD)/include/kiln.h: runtime/kiln.h
	$(call quiet,CP) cp $< $@

-include $(patsubst %.o,%.d,$(runtime_objects) $(shared_objects) $(executor_objects))
