# kiln's source folders, and what each may use. A source is compiled with the include paths of its own
# folder and of those below it, so an include in the wrong direction fails the build.

# A folder may also use all that the folders on its line use.
uses.runtime/base           :=
uses.runtime/codec          := runtime/base
uses.runtime/pack           := runtime/codec
uses.runtime/driver         := runtime/pack
uses.runtime/loader         := runtime/driver
uses.runtime/addons/interop := runtime/loader
uses.runtime/addons/python  := runtime/loader
uses.runtime/addons/shim    := runtime/pack
uses.runtime/addons/stubs   := runtime/base
uses.runtime/addons/tune    := runtime/loader

uses.embed/support          := runtime/base
uses.embed/model            := embed/support runtime/pack
uses.embed/codec            := embed/model
uses.embed/pack             := embed/codec
uses.embed/header           := embed/pack
uses.embed/archive          := embed/pack

uses.tools/ir               := embed/header embed/archive
uses.tools/image            := tools/ir runtime/driver
uses.tools/types            := tools/image
uses.tools/scratch          := tools/image
uses.tools/import           := tools/types tools/scratch
uses.tools/toolchain        := tools/import
uses.tools/plan             := tools/toolchain
uses.tools/report           := tools/toolchain
uses.tools/shrink           := tools/toolchain runtime/addons/shim
uses.tools/tune             := tools/toolchain runtime/addons/tune
uses.tools/assertions       := tools/report
uses.tools/cmd              := tools/plan tools/shrink tools/tune tools/assertions
uses.tools/step             := tools/cmd
uses.tools/main             := tools/step

folders := $(sort $(patsubst uses.%,%,$(filter uses.%,$(.VARIABLES))))

# The folder, and every folder that it may use. Usage: $(call reachable,FOLDER)
reachable = $(sort $1 $(foreach used,$(uses.$1),$(reach.$(used))))
$(foreach folder,$(folders),$(eval reach.$(folder) = $$(eval reach.$(folder) := \
    $$(call reachable,$(folder)))$$(reach.$(folder))))

# The include flags of a source. kiln.h is found where it is installed. Usage: $(call includes_for,FILE)
includes_for = -I$(BUILD)/include $(addprefix -I,$(foreach folder,$(folders),\
    $(if $(filter $(folder)/%,$1),$(reach.$(folder)))))

# Tests may use anything.
all_includes := -Iruntime $(addprefix -I,$(folders))

# The C files in these folders and in the folders just inside them. Usage: $(call sources_in,FOLDERS)
sources_in = $(sort $(wildcard $(1:=/*.c) $(1:=/*/*.c)))
