# kiln's rules, for GNU Make 4.3 and later. docs/make.md lists the variables.
#
# This file holds the graph; the `kiln` command holds the logic. For each source:
#
#   source --front--> <target>/x.ptx --assemble--> <target>/x.image --module--> modules/x.kiln
#                           \--types--> <target>/x.types ------------/              |
#                                          <name>.kiln, <name>.h, lib<name>.a <--embed
#
# Each step also depends on a recipe file, which records the tools and variables behind it. All of
# kiln's own variables start with "kiln.".

ifndef kiln.here
ifneq ($(filter 3.% 4.0% 4.1 4.1.% 4.2 4.2.%,$(MAKE_VERSION)),)
$(error kiln needs GNU Make 4.3 or later, and this is $(MAKE_VERSION))
endif

kiln.default_goal := $(.DEFAULT_GOAL)
kiln.empty :=
kiln.space := $(kiln.empty) $(kiln.empty)
kiln.equals := =
kiln.unusable := : ; = % \ * ? [ ( ) | ' " , < > $$ \#

kiln.quote = '$(subst ','\'',$1)'
kiln.escape = $(subst $(kiln.space),\ ,$1)
kiln.same = $(and $(findstring <$1>,<$2>),$(findstring <$2>,<$1>))
kiln.lower = $(subst A,a,$(subst B,b,$(subst C,c,$(subst F,f,$(subst H,h,$(subst I,i,$(subst \
    L,l,$(subst N,n,$(subst O,o,$(subst P,p,$(subst S,s,$(subst T,t,$(subst U,u,$(subst X,x,$1))))))))))))))

# MAKEFILE_LIST does not escape spaces, so words leave it from the front until the rest is a file.
kiln.last_words = $(if $(word 33,$1),$(wordlist $(words $(wordlist 32,$(words $1),$1)),$(words $1),$1),$(strip $1))
kiln.locate = $(if $(or $(wildcard $(call kiln.escape,$1)),$(if $(word 2,$1),,last)),$1,$(call \
    kiln.locate,$(wordlist 2,$(words $1),$1)))
kiln.here := $(patsubst %kiln.mk,%,$(call kiln.locate,$(call kiln.last_words,$(MAKEFILE_LIST))))

KILN_BUILD ?= build
kiln.command := $(call kiln.quote,$(or $(KILN),$(kiln.here)../../bin/kiln))
kiln.vendors := cuda hip host
include $(foreach vendor,$(kiln.vendors),$(call kiln.escape,$(kiln.here))$(vendor).mk)

kiln.host_files := .o .a .so
kiln.prebuilt := .cubin .hsaco .co .fatbin .hipfb $(kiln.host_files)
kiln.suffix = $(foreach path,$1,$(if $(findstring .so.,$(notdir $(path))),.so,$(suffix $(path))))
kiln.known := $(kiln.prebuilt) $(sort $(foreach v,$(kiln.vendors),$(kiln.$v.sources) $(kiln.$v.ir_sources)))
kiln.pretending := $(strip $(foreach flag,n q t,$(findstring $(flag),$(firstword -$(MAKEFLAGS)))))
kiln.silent := $(findstring s,$(firstword -$(MAKEFLAGS)))

# A step prints one line. V=1 prints the commands instead, and V=2 adds why the step runs.
# $1: the step's name; $2: what it works on
kiln.why = $(if $(filter 2,$V),$(if $(wildcard $@),because $(firstword $?) changed,because it is new))
kiln.say = $(if $(or $(filter 1,$V),$(kiln.silent)),,$(info $(kiln.space) $1 $(strip $2 $(kiln.why))))
kiln.run = $(if $(filter 1,$V),,@)$(kiln.command)
kiln.step = $(kiln.run) $1 $(if $(filter 1,$V),--verbose) \
    $(if $(KILN_LAUNCHER),--launcher $(call kiln.quote,$(KILN_LAUNCHER))) -o $@

# $1: the library. Flags and tools go through the shell, as CFLAGS do; the rest is taken as it is.
# Make 4.3 gives $(shell) neither exported nor command-line variables, so they are handed over too.
kiln.text = :$2: $(call kiln.quote,$(strip $($1.$2)))
kiln.tool = :$1: $(if $(filter default,$(origin $1)),,$($1))
kiln.environment = PATH HOME XDG_CACHE_HOME KILN_TOOLS CPATH CPLUS_INCLUDE_PATH \
    $(foreach v,$(kiln.vendors),$(kiln.$v.environment))
kiln.settings = :library: $(call kiln.quote,$1) :folder: $(KILN_BUILD)/kiln/$1 \
    :skip: $(call kiln.quote,$(KILN_SKIP)) :config: $(call kiln.quote,$($1.config)) \
    $(foreach name,targets abi exports compress beside beside_folder werror,$(call kiln.text,$1,$(name))) \
    $(foreach name,require forbid max_registers max_spills max_stack max_shared,$(call kiln.text,$1,$(name))) \
    :flags: $($1.flags) $(foreach v,$(kiln.vendors),$(call kiln.$v.settings,$1)) \
    :env: $(foreach name,$(kiln.environment),$(if $(value $(name)),$(name)=$(call kiln.quote,$(if \
        $(findstring environment,$(origin $(name))),$(value $(name)),$($(name))))))

# A source's path, made safe to put below the build folder.
kiln.key = $(subst ../,_up/,$(patsubst /%,_root/%,$1))

# The recipes of the per-source steps. Each takes what it needs from its prerequisites.
kiln.folder_of = $(notdir $(patsubst %/,%,$(dir $1)))
kiln.do_front = $(call kiln.say,COMPILE  ,$< $(call kiln.folder_of,$(word 2,$^)))$(call \
    kiln.step,front) --recipe $(word 2,$^) --source '$<'
kiln.do_assemble = $(call kiln.say,IMAGE    ,$1 $*)$(call \
    kiln.step,assemble) --recipe $(word 2,$^) --source '$1' $<
kiln.do_types = $(call kiln.say,TYPES    ,$(word 3,$^) $(call kiln.folder_of,$(word 2,$^)))$(call \
    kiln.step,types) --recipe $(word 2,$^) --source '$(word 3,$^)' $<
kiln.do_module = $(call kiln.say,MODULE   ,$<)$(call \
    kiln.step,module) --recipe $(word 2,$^) --source '$<' $(wordlist 3,$(words $^),$^)

# The rules for a source are the same text for every source with its suffix, so they are worked out
# once, with <source> for its path and <file> for its key. $1: the suffix; $2: a vendor; $3: a target
# that runs a front end, whose IR serves kiln.followers.
kiln.front_recipe = $(if $(filter $1,$(kiln.$2.sources)),front,$(if $(filter $1,$(kiln.$2.ir_sources)),assemble))
kiln.followers = $(patsubst from-$3:%,%,$(filter from-$3:%,$(kiln.plan)))
kiln.leaders = $(if $(kiln.front_recipe),$(foreach t,$(kiln.targets.$2),$(if $(filter from-$t:%,$(kiln.plan)),$t)))
kiln.ir = $(kiln.dir)/$3/<file>.$(kiln.$2.ir)
kiln.types = $(foreach t,$(firstword $(kiln.leaders)),$(kiln.dir)/$t/<file>.types)
kiln.inputs = $(if $(kiln.leaders),$(kiln.targets.$2:%=$(kiln.dir)/%/<file>.image) $(kiln.types))

define kiln.leader_rules

$(kiln.ir): <source> $(kiln.dir)/$3/$(kiln.front_recipe).recipe | $($(kiln.lib).depends) ; \
    $$(kiln.do_front) $(if $(filter $3,$(firstword $(kiln.leaders))),--types-follow)
$(patsubst %,$(kiln.dir)/%/<file>.image,$(kiln.followers)): $(kiln.dir)/%/<file>.image: $(kiln.ir) \
    $(kiln.dir)/%/assemble.recipe ; $$(call kiln.do_assemble,<source>)
$(if $(filter $3,$(firstword $(kiln.leaders))),$(kiln.types): $(kiln.ir) \
    $(kiln.dir)/$3/$(kiln.front_recipe).recipe <source> ; $$(kiln.do_types))
$$(eval $$(file <$(kiln.ir).d))
endef
kiln.vendor_rules = $(foreach leader,$(kiln.leaders),$(call kiln.leader_rules,$1,$2,$(leader)))
kiln.all_inputs = $(strip $(foreach v,$(kiln.vendors),$(call kiln.inputs,$1,$v)))

define kiln.buildable_rules
$(foreach v,$(kiln.vendors),$(call kiln.vendor_rules,$1,$v))
$(kiln.dir)/modules/<file>.kiln: <source> $(kiln.dir)/module.recipe $(kiln.all_inputs) ; $$(kiln.do_module)
kiln.parts += <source> $(kiln.dir)/modules/<file>.kiln
endef

kiln.suffix_rules = $(if $(kiln.all_inputs)$(filter $1,$(kiln.prebuilt)),$(kiln.buildable_rules),$(if \
    $(filter $1,$(kiln.known)),kiln.unbuilt += <source>,kiln.problem := $(kiln.lib).sources: kiln cannot \
    build '<source>'; it takes $(kiln.known) and no names with spaces))
kiln.remember_rules = $(eval kiln.rules$1 := $$(call kiln.suffix_rules,$(call kiln.lower,$1)))
kiln.add_source = $(eval $(subst <source>,$1,$(subst <file>,$(kiln.key),$(kiln.rules$(kiln.suffix)))))

kiln.unique = $(foreach item,$1,$(if $(kiln.seen.$(kiln.lib).$(item)),,$(eval kiln.seen.$(kiln.lib).$(item) := 1)$(item)))

# The three outputs change only when their bytes do, so a stamp stands for the step. Their recipe is
# empty; its "+" has make -n and -q look at the file rather than assume that it changed.
define kiln.library_rules
kiln.dir := $(patsubst ./%,%,$(KILN_BUILD))/kiln/$(kiln.lib)
kiln.outputs := $(addprefix $(KILN_BUILD)/embed/,lib$(kiln.lib).a $(kiln.lib).h $(kiln.lib).kiln)
kiln.settings.$(kiln.lib) := $$(call kiln.settings,$(kiln.lib))
kiln.plan := $$(shell $$(kiln.command) plan -- $$(kiln.settings.$(kiln.lib)))
$$(foreach v,$(kiln.vendors),$$(eval kiln.targets.$$v := $$(patsubst $$v:%,%,$$(filter $$v:%,$$(kiln.plan)))))
$$(if $$(filter skipped:%,$$(kiln.plan)),$$(info kiln: $(kiln.lib): KILN_SKIP leaves out $$(patsubst skipped:%,%,$$(filter skipped:%,$$(kiln.plan)))))
kiln.parts :=
kiln.unbuilt :=
kiln.problem := $$(foreach c,$$(kiln.unusable),$$(if $$(findstring $$c,$$($(kiln.lib).sources)),$$c))
kiln.problem := $$(if $$(strip $$(kiln.problem)),$(kiln.lib).sources: Make cannot take $$(strip $$(kiln.problem)) in a file name; rename the source)
$$(if $$(kiln.problem),,$$(foreach suffix,$$(sort $$(call kiln.suffix,$$($(kiln.lib).sources))),$$(call kiln.remember_rules,$$(suffix)))$$(call \
    kiln.remember_rules,)$$(foreach source,$$(call kiln.unique,$$(patsubst ./%,%,$$($(kiln.lib).sources))),$$(call kiln.add_source,$$(source))))
$$(foreach depfile,$$(wildcard $$(kiln.dir)/headers/*.d),$$(eval $$(file <$$(depfile))))
kiln.problem.$(kiln.lib) := $$(or $$(kiln.problem),$$(if $$(strip $$($(kiln.lib).sources)),,$(kiln.lib).sources is empty; set it before including kiln.mk),$$(if \
    $$(kiln.parts),,no source of library '$(kiln.lib)' can be built for its targets; check $(kiln.lib).targets))
kiln.parts.$(kiln.lib) := $$(strip $$(kiln.parts))
kiln.unbuilt.$(kiln.lib) := $$(strip $$(kiln.unbuilt))

kiln.recipes := $$(kiln.dir)/module.recipe $$(kiln.dir)/embed.recipe $$(foreach t,$$(foreach \
    v,$(kiln.vendors),$$(kiln.targets.$$v)),$$(kiln.dir)/$$t/front.recipe $$(kiln.dir)/$$t/assemble.recipe)
$$(kiln.recipes):
	$$(kiln.run) configure $$(if $$(filter 2,$$V),--why) -o $$@ -- $$(kiln.settings.$(kiln.lib))
$$(patsubst stale:%,%,$$(filter stale:%,$$(kiln.plan))) $$(if $$(filter planned,$$(kiln.plan)),,$$(kiln.dir)/embed.recipe): kiln.force

$$(kiln.dir)/sources.list: $$(if $$(call kiln.same,$$(strip $$(file <$$(kiln.dir)/sources.list)),$$(kiln.parts.$(kiln.lib))),,kiln.force) \
    $$(if $$(kiln.problem.$(kiln.lib)),kiln.force) | $$(kiln.dir)/embed.recipe
	$$(if $$(kiln.problem.$(kiln.lib)),$$(error $$(kiln.problem.$(kiln.lib))))$$(if $(kiln.pretending),@:,$$(file >$$@,$$(kiln.parts.$(kiln.lib))))

$$(kiln.dir)/embed.stamp: $$(kiln.dir)/sources.list $$(kiln.dir)/embed.recipe $$(if $$(kiln.problem),,$$(filter %.kiln,$$(kiln.parts))) \
    $$(if $$(word 3,$$(wildcard $$(kiln.outputs))),,kiln.force) \
    $$(foreach path,$$(file <$$(kiln.dir)/beside.list),$$(if $$(wildcard $$(path)),,kiln.force))
	$$(foreach source,$$(kiln.unbuilt.$(kiln.lib)),$$(info kiln: $(kiln.lib): $$(source) is left out: none of the targets can build it))$$(eval \
	kiln.embedded.$(kiln.lib) := 1)$$(call kiln.say,EMBED    ,$(kiln.lib))$$(kiln.run) embed --recipe $$(word 2,$$^) --folder $(KILN_BUILD)/embed -o $$@ $$<

$$(foreach output,$$(kiln.outputs),$$(eval $$(output): $$(kiln.dir)/embed.stamp ; $$$$(if $$$$(kiln.embedded.$(kiln.lib)),,+)))
kernels: $$(kiln.outputs)
endef

ifneq ($(strip $(word 2,$(KILN_BUILD)) $(foreach c,$(kiln.unusable),$(findstring $c,$(KILN_BUILD))) $(if $(KILN_BUILD),,empty)),)
$(error KILN_BUILD is '$(KILN_BUILD)', and Make cannot take that as a folder; use a relative path without spaces or $(kiln.unusable))
endif

# Without these, a built-in rule would "remake" the source x.cu by linking a stray x.cu.o over it.
$(foreach suffix,$(filter-out $(kiln.host_files),$(kiln.known)) .cuh .hpp,$(eval %$(suffix):))

.PHONY: kernels kiln.force
kernels:
	$(if $(strip $(KILN_LIBS)),,$(error KILN_LIBS is empty; list your libraries in it before including kiln.mk))
$(foreach kiln.lib,$(sort $(KILN_LIBS)),$(eval $(kiln.library_rules)))
include $(call kiln.escape,$(kiln.here))matrix.mk

.DEFAULT_GOAL := $(kiln.default_goal)
endif
