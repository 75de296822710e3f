# The rules for one source. Included by kiln.mk.
#
# They are the same text for every source with one suffix, so they are worked out once for each
# variant, with <source> for the source's path and <file> for its place below the build folder.
# kiln.dir is that folder, kiln.label names the variant, and kiln.shares says which targets it is
# built for, as from-<leader>:<target>: a leader's front-end run serves its followers.

kiln.key = $(subst ../,_up/,$(patsubst /%,_root/%,$1))

# The recipes. Each takes what it needs from its prerequisites. The last argument is the label.
kiln.folder_of = $(notdir $(patsubst %/,%,$(dir $1)))
kiln.variant = $(if $1,--variant $1)
kiln.do_front = $(call kiln.say,COMPILE  ,$< $(call kiln.folder_of,$(word 2,$^)) $1)$(call \
    kiln.step,front) --recipe $(word 2,$^) --source '$<' $(kiln.variant)
kiln.do_assemble = $(call kiln.say,IMAGE    ,$1 $* $2)$(call \
    kiln.step,assemble) --recipe $(word 2,$^) --source '$1' $< $(call kiln.variant,$2)
kiln.do_types = $(call kiln.say,TYPES    ,$(word 3,$^) $(call kiln.folder_of,$(word 2,$^)) $1)$(call \
    kiln.step,types) --recipe $(word 2,$^) --source '$(word 3,$^)' $< $(kiln.variant)
kiln.do_link = $(call kiln.say,LINK     ,$1 $(call kiln.folder_of,$<) $2)$(call \
    kiln.step,link) --recipe $< --libraries $(word 2,$^) --source '$1' $(filter %.image,$^) $(call kiln.variant,$2)
kiln.do_module = $(call kiln.say,MODULE   ,$< $1)$(call kiln.step,module) --recipe $(word 2,$^) \
    --source '$<' $(filter %.image %.types %.triton,$(wordlist 3,$(words $^),$^)) $(kiln.variant)

define kiln.module_rule

$(kiln.dir)/modules/<file>.kiln: <source> $(kiln.dir)/module.recipe $1 ; \
    $$(call kiln.do_module,$(kiln.label)) $(if $(and $1,$(filter limited,$(kiln.shares))),--limited)
kiln.parts += <source> $(kiln.dir)/modules/<file>.kiln
endef

# $1: the suffix; $2: a vendor; $3: a leader.
kiln.front_recipe = $(if $(filter $1,$(kiln.$2.sources)),front,$(if $(filter $1,$(kiln.$2.ir_sources)),assemble))
kiln.followers = $(patsubst from-$3:%,%,$(filter from-$3:%,$(kiln.shares)))
kiln.leaders = $(if $(kiln.front_recipe),$(strip $(foreach t,$(kiln.targets.$2),$(if $(filter from-$t:%,$(kiln.shares)),$t))))
kiln.built_for = $(foreach leader,$(kiln.leaders),$(call kiln.followers,,,$(leader)))
kiln.ir = $(kiln.dir)/$3/<file>.$(kiln.$2.ir)
# `kiln module` can learn further targets' types from a source, but not from a linked image.
kiln.typed = $(if $(kiln.relocatable),$(kiln.leaders),$(firstword $(kiln.leaders)))
kiln.types = $(kiln.typed:%=$(kiln.dir)/%/<file>.types)
kiln.inputs = $(kiln.built_for:%=$(kiln.dir)/%/<file>.image) $(kiln.types)

define kiln.leader_rules

$(kiln.ir): <source> $(kiln.dir)/$3/$(kiln.front_recipe).recipe | $($(kiln.lib).depends) ; \
    $$(call kiln.do_front,$(kiln.label)) $(if $(filter $3,$(kiln.typed)),--types-follow)
$(patsubst %,$(kiln.dir)/%/<file>.image,$(kiln.followers)): $(kiln.dir)/%/<file>.image: $(kiln.ir) \
    $(kiln.dir)/%/assemble.recipe ; $$(call kiln.do_assemble,<source>,$(kiln.label))
$(if $(filter $3,$(kiln.typed)),$(kiln.dir)/$3/<file>.types: $(kiln.ir) \
    $(kiln.dir)/$3/$(kiln.front_recipe).recipe <source> ; $$(call kiln.do_types,$(kiln.label)))
$$(eval $$(file <$(kiln.ir).d))
$(if $(filter front,$(kiln.front_recipe)),$(kiln.editor_rules))
endef
# The prerequisite is added here, not for each source: Make walks a target's list to append to it.
define kiln.editor_rules
$(eval kiln-compile-commands: $(kiln.dir)/$3/front.recipe)
kiln.fronts.$(kiln.dir)/$3/front.recipe += <source>|$(kiln.label)
endef
kiln.vendor_rules = $(foreach leader,$(kiln.leaders),$(call kiln.leader_rules,$1,$2,$(leader)))
kiln.all_inputs = $(strip $(foreach v,$(kiln.vendors),$(call kiln.inputs,$1,$v)))

# A relocatable source has no module of its own: what it makes waits for kiln.link_rules.
define kiln.object_rules

$(foreach v,$(kiln.vendors),$(foreach t,$(call kiln.built_for,$1,$v),
kiln.objects.$(kiln.lib)$(kiln.label).$t += $(kiln.dir)/$t/<file>.image)
kiln.objects.$(kiln.lib)$(kiln.label).types += $(call kiln.types,$1,$v))
endef

kiln.compiled_rules = $(if $(kiln.all_inputs),$(foreach v,$(kiln.vendors),$(call kiln.vendor_rules,$1,$v))$(if \
    $(kiln.relocatable),$(kiln.object_rules),$(call kiln.module_rule,$(kiln.all_inputs))))

# Triton makes finished images, for real GPUs only.
kiln.triton_targets = $(foreach t,$(filter sm_% gfx%,$(subst :, ,$(kiln.shares))),$(if \
    $(findstring generic,$t),,$t))
define kiln.triton_rule

$(kiln.dir)/$t/<file>.triton: <source> $(kiln.dir)/$t/triton.recipe | $($(kiln.lib).depends) ; \
    $$(call kiln.do_front,$(kiln.label))
$$(eval $$(file <$(kiln.dir)/$t/<file>.triton.d))
endef
kiln.triton_rules = $(if $(strip $(kiln.triton_targets)),$(foreach t,$(kiln.triton_targets),$(kiln.triton_rule))$(call \
    kiln.module_rule,$(kiln.triton_targets:%=$(kiln.dir)/%/<file>.triton)))

# Triton's JSON stands for the files beside it too.
define kiln.prebuilt_rules
$(call kiln.module_rule,)
$(if $(filter .json,$1),$$(eval $$(file <$(kiln.dir)/modules/<file>.kiln.d)))
endef

kiln.suffix_rules = $(if $(filter $1,$(kiln.prebuilt)),$(kiln.prebuilt_rules),$(if $(filter $1,$(kiln.known)),$(or \
    $(if $(filter .py,$1),$(kiln.triton_rules),$(kiln.compiled_rules)),kiln.unbuilt += <source>),kiln.problem := \
    $(kiln.lib).sources: kiln cannot build '<source>'; it takes $(kiln.known), Triton's cache folders and no names with spaces))
kiln.remember_rules = $(eval kiln.rules$1 := $$(call kiln.suffix_rules,$(call kiln.lower,$1)))
kiln.instantiate = $(eval $(subst <source>,$1,$(subst <file>,$(kiln.key)$(kiln.label),$2)))

# $1: one of the plan's words, <kind>:<label>|<share>|<share>...
kiln.enter_variant = $(eval kiln.shares := $(subst |, ,$1))$(eval \
    kiln.label := $(word 2,$(subst :, ,$(firstword $(kiln.shares)))))
# $2: sources
kiln.add_variant = $(if $2,$(kiln.enter_variant)$(foreach suffix,$(sort $(call kiln.suffix,$2)),$(call \
    kiln.remember_rules,$(suffix)))$(call kiln.remember_rules,)$(foreach source,$2,$(call \
    kiln.instantiate,$(source),$(kiln.rules$(call kiln.suffix,$(source))))))

# All relocatable sources make one module, which is named after the first. A source that is IR has
# no variants, and is linked into each.
kiln.objects = $(strip $(kiln.objects.$(kiln.lib)$(kiln.label).$1) $(if $(kiln.label),$(kiln.objects.$(kiln.lib).$1)))
kiln.linked_targets = $(strip $(foreach t,$(filter-out from-%,$(subst :, ,$(filter from-%,$(kiln.shares)))),$(if \
    $(call kiln.objects,$t),$t)))
define kiln.link_rule

$(kiln.dir)/$t/<file>.linked.image: $(kiln.dir)/$t/assemble.recipe $(kiln.dir)/link.recipe \
    $(call kiln.objects,$t) $(kiln.archives) ; $$(call kiln.do_link,<source>,$(kiln.label))
endef
kiln.link_rules = $(if $(kiln.linked_targets),$(foreach t,$(kiln.linked_targets),$(kiln.link_rule))$(call \
    kiln.module_rule,$(kiln.linked_targets:%=$(kiln.dir)/%/<file>.linked.image) $(call kiln.objects,types)))
kiln.add_link = $(kiln.enter_variant)$(call kiln.instantiate,$(firstword $(kiln.linked)),$(kiln.link_rules))
