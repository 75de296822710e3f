# Loaders for other platforms: `make CROSS="x86_64-windows aarch64-linux"`, or CROSS=all for those
# whose tools are at hand. Each goes to lib/<platform>/, and is built by mk/self/cross/platform.mk.

native_triple := $(shell $(CC) -dumpmachine 2>/dev/null)
ifneq ($(findstring -apple-,$(native_triple)),)
$(error for macOS, run GNU Make 4.3 or later as `gmake -f platforms/macos.mk`; see docs/platforms.md)
else ifneq ($(findstring -mingw,$(native_triple))$(findstring -windows,$(native_triple)),)
$(error the kiln command does not run on Windows; leave CC alone, and ask for the loader with CROSS=x86_64-windows)
endif

platforms := x86_64-windows aarch64-windows aarch64-linux x86_64-linux aarch64-macos x86_64-macos
ifneq ($(filter-out all $(platforms),$(CROSS)),)
$(error CROSS has '$(filter-out all $(platforms),$(CROSS))'; it takes all, or some of $(platforms))
endif

# $1: the platform; $2: the goal. CFLAGS and the like are for this machine, so they stay here.
cross_settings = PLATFORM=$1 BUILD=$(BUILD) INTEROP=$(INTEROP) WARNINGS='$(WARNINGS)' \
    XXHASH_H=$(xxhash_header) $(foreach name,cc ar flags prefix,$(if $($1.$(name)),$(name)='$($1.$(name))'))
xxhash_header = $(filter %/xxhash.h,$(shell $(CC) $(CPPFLAGS) -M -include xxhash.h -x c /dev/null 2>/dev/null))
cross_make = --no-print-directory -f mk/self/cross/platform.mk $(cross_settings)
cross_ask = $(shell MAKEFLAGS= $(MAKE) -s $(cross_make) $2)

cross_wanted := $(if $(filter all,$(CROSS)),$(filter-out $(firstword $(subst -, ,$(native_triple)))-linux,$(platforms)),$(CROSS))
$(foreach name,$(cross_wanted),$(eval $(name).obstacle := $$(call cross_ask,$(name),obstacle)))
cross_enabled := $(foreach name,$(cross_wanted),$(if $($(name).obstacle),,$(name)))
$(foreach name,$(filter-out $(cross_enabled) all,$(CROSS)),$(error CROSS has $(name), but $($(name).obstacle)))

.PHONY: $(platforms:%=loader-%)
$(platforms:%=loader-%): loader-%: $(BUILD)/include/kiln.h
	+@$(MAKE) $(call cross_make,$*)
$(foreach name,$(cross_enabled),$(eval $(name).files := $$(call cross_ask,$(name),files))$(eval \
    $(addprefix $(BUILD)/,$($(name).files)): loader-$(name) ;))
data += $(foreach name,$(cross_enabled),$($(name).files))

# Said once, and again when it changes. Add-ons add quoted lines to addon_reports.
platform_report = $(if $(CROSS),$(foreach name,$(cross_wanted),'  $(if $($(name).obstacle),left out: $(name) \
    loader ($($(name).obstacle)),enabled:  $(name) loader)'),'  left out: loaders for other platforms (CROSS is empty)') \
    '  $(if $(filter %-macos,$(cross_enabled)),enabled:  Metal driver (in the macOS loader),left out: Metal driver (only macOS has Metal))' $(addon_reports)
all: $(BUILD)/obj/platforms.txt
ifneq ($(strip $(subst ',,$(platform_report))),$(strip $(file <$(BUILD)/obj/platforms.txt)))
.PHONY: $(BUILD)/obj/platforms.txt
endif
$(BUILD)/obj/platforms.txt:
	@mkdir -p $(@D) && printf '%s\n' $(platform_report) | tee $@
