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
    L,l,$(subst N,n,$(subst O,o,$(subst P,p,$(subst S,s,$(subst T,t,$(subst U,u,$(subst X,x,$(subst \
    J,j,$(subst Y,y,$1))))))))))))))))

# MAKEFILE_LIST does not escape spaces, so words leave it from the front until the rest is a file.
kiln.last_words = $(if $(word 33,$1),$(wordlist $(words $(wordlist 32,$(words $1),$1)),$(words $1),$1),$(strip $1))
kiln.locate = $(if $(or $(wildcard $(call kiln.escape,$1)),$(if $(word 2,$1),,last)),$1,$(call \
    kiln.locate,$(wordlist 2,$(words $1),$1)))
kiln.here := $(patsubst %kiln.mk,%,$(call kiln.locate,$(call kiln.last_words,$(MAKEFILE_LIST))))

KILN_BUILD ?= build
kiln.command := $(call kiln.quote,$(or $(KILN),$(kiln.here)../../bin/kiln))
kiln.vendors := cuda hip metal host
include $(foreach vendor,$(kiln.vendors),$(call kiln.escape,$(kiln.here))$(vendor).mk)

kiln.host_files := .o .a .so
kiln.prebuilt := .cubin .hsaco .co .fatbin .hipfb .metallib .json $(kiln.host_files)
# A folder is Triton's cache.
kiln.suffix = $(foreach path,$1,$(or $(filter $(kiln.known),$(suffix $(path))),$(if \
    $(findstring .so.,$(notdir $(path))),.so,$(if $(wildcard $(path)/.),.json,$(suffix $(path))))))
kiln.known := $(kiln.prebuilt) .py $(sort $(foreach v,$(kiln.vendors),$(kiln.$v.sources) $(kiln.$v.ir_sources)))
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
kiln.environment = PATH HOME XDG_CACHE_HOME KILN_TOOLS CPATH CPLUS_INCLUDE_PATH PYTHONPATH \
    $(addprefix TRITON_,PTXAS_PATH PTXAS_BLACKWELL_PATH DISABLE_LINE_INFO F32_DEFAULT DEFAULT_FP_FUSION DEBUG) \
    $(foreach v,$(kiln.vendors),$(kiln.$v.environment))
kiln.settings = :library: $(call kiln.quote,$1) $(call kiln.tool,KILN_PYTHON) \
    :tuning: $(call kiln.quote,$(wildcard $($1.tuning))) :untuned: $(call kiln.quote,$(filter-out $(wildcard $($1.tuning)),$($1.tuning))) \
    $(call kiln.text,$1,prune) \
    :skip: $(call kiln.quote,$(KILN_SKIP)) :config: $(call kiln.quote,$($1.config)) \
    $(foreach name,targets abi exports compress beside beside_folder werror,$(call kiln.text,$1,$(name))) \
    $(foreach name,require forbid max_registers max_spills max_stack max_shared,$(call kiln.text,$1,$(name))) \
    :platform: $(call kiln.quote,$(strip $(KILN_PLATFORM))) $(call kiln.tool,CC) \
    :flags: $($1.flags) $(foreach v,$(kiln.vendors),$(call kiln.$v.settings,$1)) \
    :env: $(foreach name,$(kiln.environment),$(if $(value $(name)),$(name)=$(call kiln.quote,$(if \
        $(findstring environment,$(origin $(name))),$(value $(name)),$($(name))))))

include $(foreach part,sources groups,$(call kiln.escape,$(kiln.here))$(part).mk)

# The three outputs change only when their bytes do, so a stamp stands for the step. Their recipe is
# empty; its "+" has make -n and -q look at the file rather than assume that it changed.
define kiln.library_rules
kiln.root := $(patsubst ./%,%,$(KILN_BUILD))/kiln/$(kiln.lib)
kiln.outputs := $(addprefix $(KILN_BUILD)/embed/,lib$(kiln.lib).a $(kiln.lib).h $(kiln.lib).kiln)
$$(foreach list,parts unbuilt invalid problem ordinary owning linked,$$(eval kiln.$$(list) :=))
$$(foreach list,sources device_libs tuning,$$(foreach c,$$(kiln.unusable),$$(if $$(findstring $$c,$$($(kiln.lib).$$(list))),$$(call \
    kiln.complain,1,$$(list): Make cannot take $$c in a file name; rename the file))))
$$(if $$(kiln.problem),,$$(eval $$(kiln.sort_sources)))
$$(eval $$(call kiln.all_groups,$$(kiln.root)))
kiln.problem.$(kiln.lib) := $$(or $$(kiln.problem),$$(if $$(strip $$($(kiln.lib).sources)),,$(kiln.lib).sources is empty; set it before including kiln.mk),$$(if \
    $$(kiln.parts),,no source of library '$(kiln.lib)' can be built for its targets; check $(kiln.lib).targets))
kiln.parts.$(kiln.lib) := $$(strip $$(kiln.parts))
kiln.unbuilt.$(kiln.lib) := $$(sort $$(filter-out $$(kiln.parts),$$(kiln.unbuilt)))

$$(kiln.root)/sources.list: $$(if $$(call kiln.same,$$(strip $$(file <$$(kiln.root)/sources.list)),$$(kiln.parts.$(kiln.lib))),,kiln.force) \
    $$(if $$(kiln.problem.$(kiln.lib)),kiln.force) | $$(kiln.root)/embed.recipe $$(kiln.invalid)
	$$(if $$(kiln.problem.$(kiln.lib)),$$(error $$(kiln.problem.$(kiln.lib))))$$(if $(kiln.pretending),@:,$$(file >$$@,$$(kiln.parts.$(kiln.lib))))

$$(kiln.root)/embed.stamp: $$(kiln.root)/sources.list $$(kiln.root)/embed.recipe $$(if $$(kiln.problem),,$$(filter %.kiln,$$(kiln.parts)) $$(wildcard $$($(kiln.lib).tuning))) \
    $$(if $$(word 3,$$(wildcard $$(kiln.outputs))),,kiln.force) \
    $$(foreach path,$$(file <$$(kiln.root)/beside.list),$$(if $$(wildcard $$(path)),,kiln.force))
	$$(foreach source,$$(kiln.unbuilt.$(kiln.lib)),$$(info kiln: $(kiln.lib): $$(source) is left out: none of the targets can build it))$$(if \
	$$(kiln.unlinked.$(kiln.lib)),$$(info kiln: $(kiln.lib): the relocatable sources leave out $$(kiln.unlinked.$(kiln.lib)): no tool links PTX))$$(eval \
	kiln.embedded.$(kiln.lib) := 1)$$(call kiln.say,EMBED    ,$(kiln.lib))$$(kiln.run) embed --recipe $$(word 2,$$^) --folder $(KILN_BUILD)/embed -o $$@ $$<

$$(foreach output,$$(kiln.outputs),$$(eval $$(output): $$(kiln.root)/embed.stamp ; $$$$(if $$$$(kiln.embedded.$(kiln.lib)),,+)))
kernels: $$(kiln.outputs)
endef

ifneq ($(strip $(word 2,$(KILN_BUILD)) $(foreach c,$(kiln.unusable),$(findstring $c,$(KILN_BUILD))) $(if $(KILN_BUILD),,empty)),)
$(error KILN_BUILD is '$(KILN_BUILD)', and Make cannot take that as a folder; use a relative path without spaces or $(kiln.unusable))
endif

# Without these, a built-in rule would "remake" the source x.cu by linking a stray x.cu.o over it.
$(foreach suffix,$(filter-out .json .py $(kiln.host_files),$(kiln.known)) .cuh .hpp,$(eval %$(suffix):))

.PHONY: kernels kiln.force
kernels:
	$(if $(strip $(KILN_LIBS)),,$(error KILN_LIBS is empty; list your libraries in it before including kiln.mk))
$(foreach kiln.lib,$(sort $(KILN_LIBS)),$(eval $(kiln.library_rules)))
include $(foreach part,matrix commands,$(call kiln.escape,$(kiln.here))$(part).mk)

.DEFAULT_GOAL := $(kiln.default_goal)
endif
