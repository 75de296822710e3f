# Sorts a library's sources into groups that share their settings, and so their recipes and folder:
# the ordinary ones; each that has a variable of its own; the relocatable ones. Included by kiln.mk.

kiln.variables := $(.VARIABLES)
kiln.is_set = $(filter-out undefined,$(origin $1))
kiln.with_suffix = $(strip $(foreach source,$2,$(if $(filter $(call kiln.lower,$(suffix $(source))),$1),$(source))))
kiln.own_flags := flags cuda_flags ptxas_flags hip_flags host_flags
kiln.linkable := .cu .hip .ptx .ll
kiln.compiled := .py $(foreach v,$(kiln.vendors),$(kiln.$v.sources))

# What stands for <source> in the library's <name>.<source>.<variable>s, for the variables in $1.
kiln.owners = $(sort $(foreach name,$1,$(patsubst $(kiln.lib).%.$(name),%,$(filter $(kiln.lib).%.$(name),$(kiln.variables)))))

# Of two lists with one name, text is taken from the first and flags from both. $1: the source that
# owns the group, if one does.
kiln.own = $(if $1,$($(kiln.lib).$1.$2))
kiln.has_own_variants = $(and $1,$(call kiln.is_set,$(kiln.lib).$1.variants))
kiln.group_settings = :folder: $(kiln.dir) :owner: $(call kiln.quote,$(kiln.lib)$(if $1,.$1)) \
    :only: $(call kiln.quote,$(strip $(call kiln.own,$1,targets))) \
    :signature: $(call kiln.quote,$(strip $(call kiln.own,$1,signature))) \
    :variants: $(call kiln.quote,$(strip $(if $(kiln.has_own_variants),$(call kiln.own,$1,variants),$($(kiln.lib).variants)))) \
    :variants_exclude: $(call kiln.quote,$(strip $(if $(kiln.has_own_variants),,$($(kiln.lib).variants_exclude)) \
        $(call kiln.own,$1,variants_exclude))) \
    $(if $(kiln.relocatable),:relocatable: 1 :device_libs: $(call kiln.quote,$(kiln.archives)) \
        :linked: $(call kiln.quote,$(foreach source,$(kiln.linked),$(source) $(call kiln.own,$(source),targets)))) \
    $(call kiln.settings,$(kiln.lib)) $(if $1,$(foreach name,$(kiln.own_flags),:$(name): $(call kiln.own,$1,$(name))))

kiln.planned = $(patsubst $1:%,%,$(filter $1:%,$(kiln.plan)))

# $1: the folder; $2: the owner; $3: the name of a variable with the sources; $4: 1 if they are relocatable
define kiln.group_rules
kiln.dir := $1
kiln.relocatable := $4
kiln.settings.$1 := $$(call kiln.group_settings,$2)
kiln.plan := $$(shell $$(kiln.command) plan -- $$(kiln.settings.$1))
$$(foreach v,$(kiln.vendors),$$(eval kiln.targets.$$v := $$(call kiln.planned,$$v)))
kiln.variants := $$(filter variant:%,$$(kiln.plan))
kiln.varied := $$(if $$(kiln.variants),$$(call kiln.with_suffix,$$(kiln.compiled),$$($3)))
$$(call kiln.add_variant,$$(or $$(filter plain:%,$$(kiln.plan)),plain:),$$(filter-out $$(kiln.varied),$$($3)))
$$(foreach variant,$$(kiln.variants),$$(call kiln.add_variant,$$(variant),$$(kiln.varied)))
$$(foreach depfile,$$(wildcard $1/headers/*.d),$$(eval $$(file <$$(depfile))))

$$(addprefix $1/,$$(addsuffix .recipe,module link embed $$(foreach t,$$(foreach \
    v,$(kiln.vendors),$$(kiln.targets.$$v)),$$t/front $$t/assemble $$t/triton))):
	$$(kiln.run) configure $$(if $$(filter 2,$$V),--why) -o $$@ -- $$(kiln.settings.$1)
kiln.invalid += $$(if $$(filter planned,$$(kiln.plan)),,$1/embed.recipe)
$$(call kiln.planned,stale) $$(kiln.invalid): kiln.force
endef
kiln.add_group = $(eval $(call kiln.group_rules,$1,$2,$3,$4))

kiln.unique = $(foreach item,$1,$(if $(kiln.seen.$(kiln.lib).$(item)),,$(eval kiln.seen.$(kiln.lib).$(item) := 1)$(item)))
kiln.tidy = $(patsubst %/,%,$(patsubst ./%,%,$1))
kiln.complain = $(if $(strip $1),$(eval kiln.problem := $$(kiln.lib).$$(strip $$2)))

# Sources among the device libraries are relocatable. With any such library, all sources are, unless
# <name>.relocatable chooses.
define kiln.sort_sources
kiln.library_sources := $$(call kiln.with_suffix,$$(kiln.linkable),$$(call kiln.tidy,$$($(kiln.lib).device_libs)))
kiln.archives := $$(filter-out $$(kiln.library_sources),$$(call kiln.tidy,$$($(kiln.lib).device_libs)))
kiln.sources := $$(call kiln.unique,$$(call kiln.tidy,$$($(kiln.lib).sources)) $$(kiln.library_sources))
kiln.chosen := $$(if $$(call kiln.is_set,$(kiln.lib).relocatable),$$(call kiln.tidy,$$($(kiln.lib).relocatable)),$$(if \
    $$(strip $$($(kiln.lib).device_libs)),$$(call kiln.with_suffix,$$(kiln.linkable) .bc,$$(kiln.sources))))
kiln.linked := $$(filter $$(kiln.chosen) $$(kiln.library_sources),$$(kiln.sources))
kiln.owning := $$(call kiln.owners,$$(kiln.own_flags) targets variants variants_exclude signature)
kiln.ordinary := $$(filter-out $$(kiln.owning) $$(kiln.linked),$$(kiln.sources))
kiln.ordinary_linked := $$(filter-out $$(kiln.owning),$$(kiln.linked))

$$(foreach source,$$(call kiln.with_suffix,$$(kiln.known),$$(filter-out $$(kiln.sources),$$(kiln.owning))),$$(call \
    kiln.complain,1,$$(source) has variables of its own but is no source; spell it as $(kiln.lib).sources does))
$$(foreach source,$$(filter-out $$(call kiln.with_suffix,$$(kiln.linkable) .bc,$$(kiln.sources)),$$(kiln.chosen)),$$(call \
    kiln.complain,1,relocatable: '$$(source)' is none of the sources that can be linked ($$(kiln.linkable) .bc)))
$$(foreach source,$$(filter $$(kiln.linked),$$(call kiln.owners,variants variants_exclude)),$$(call \
    kiln.complain,1,$$(source).variants: relocatable sources share one module and so its variants; set $(kiln.lib).variants))
$$(foreach source,$$(call kiln.with_suffix,$$(kiln.known),$$(call kiln.owners,require forbid max_registers max_spills max_stack max_shared)),$$(call \
    kiln.complain,1,$$(source) cannot have assertions of its own; name its kernels in the library's rules))
$$(call kiln.complain,$$(if $$(kiln.linked),,$$(kiln.archives)),device_libs: no source is relocatable \
    so nothing links them; list some in $(kiln.lib).relocatable)
endef

# $1: the library's folder
define kiln.all_groups
$$(call kiln.add_group,$1,,kiln.ordinary)
$$(if $$(call kiln.planned,skipped),$$(info kiln: $(kiln.lib): KILN_SKIP leaves out $$(call kiln.planned,skipped)))
$$(foreach kiln.owner,$$(filter $$(kiln.owning),$$(kiln.sources)),$$(call \
    kiln.add_group,$1/_own/$$(call kiln.key,$$(kiln.owner)),$$(kiln.owner),kiln.owner,$$(if $$(filter $$(kiln.owner),$$(kiln.linked)),1)))
ifneq ($$(kiln.linked),)
$$(call kiln.add_group,$1/_linked,,kiln.ordinary_linked,1)
$$(foreach variant,$$(or $$(kiln.variants),$$(filter plain:%,$$(kiln.plan))),$$(call kiln.add_link,$$(variant)))
kiln.unlinked.$(kiln.lib) := $$(call kiln.planned,unlinked)
endif
endef
