# kiln's rules, for GNU Make 4.3 and later. docs/make.md lists the variables to set before including it.
#
# This file hands those variables to `kiln plan`, and includes the rules that it prints.
# `make kiln-plan` shows them. All of kiln's own variables start with "kiln.".

ifndef kiln.here
ifneq ($(filter 3.% 4.0% 4.1 4.1.% 4.2 4.2.%,$(MAKE_VERSION)),)
$(error kiln needs GNU Make 4.3 or later, and this is $(MAKE_VERSION))
endif

kiln.default_goal := $(.DEFAULT_GOAL)
kiln.empty :=
kiln.space := $(kiln.empty) $(kiln.empty)
define kiln.newline


endef

# Text as one word for the shell. Usage: $(call kiln.quote,TEXT)
kiln.quote = '$(subst ','\'',$1)'

# A path as `include` and $(wildcard) want it. Usage: $(call kiln.escape,PATH)
kiln.escape = $(subst $(kiln.space),\ ,$1)

# The last file of a list that does not escape blanks: words leave the front until the rest is a file.
# Usage: $(call kiln.last_file,WORDS)
kiln.last_file = $(if $(or $(wildcard $(call kiln.escape,$1)),$(if $(word 2,$1),,last)),$1,$(call \
    kiln.last_file,$(wordlist 2,$(words $1),$1)))

# A long list's last 32 words, which bounds that recursion. Usage: $(call kiln.last_words,WORDS)
kiln.last_words = $(if $(word 33,$1),$(wordlist $(words $(wordlist 32,$(words $1),$1)),$(words $1),$1),$(strip $1))

kiln.here := $(patsubst %kiln.mk,%,$(call kiln.last_file,$(call kiln.last_words,$(MAKEFILE_LIST))))
kiln.command := $(call kiln.quote,$(or $(KILN),$(kiln.here)../../bin/kiln))
KILN_BUILD ?= build

# Whether make was given a one-letter option. Usage: $(call kiln.given,LETTER)
kiln.given = $(findstring $1,$(firstword -$(MAKEFLAGS)))

# What the rules use. A step prints one line; V=1 prints the commands instead, and V=2 adds why it runs.
kiln.run = $(if $(filter 1,$V),,@)$(kiln.command)
kiln.silent := $(call kiln.given,s)
kiln.configure_options = $(if $(filter 2,$V),--why) $(if $(call kiln.given,B),--always)
kiln.options = $(strip $(kiln.configure_options) $(if $(filter 1,$V),--verbose) $(if $(kiln.silent),--quiet))$(if \
    $(KILN_LAUNCHER), --launcher $(call kiln.quote,$(KILN_LAUNCHER)))

# The lines that a kiln command prints. With the default SHELL, Make starts it directly, so the arguments
# may be longer than a shell's script can be. Usage: $(call kiln.ask,COMMAND,ARGUMENTS)
kiln.ask = $(foreach SHELL,/bin/sh,$(foreach .SHELLFLAGS,-c,$(subst \
    $(kiln.space)$$n,$(kiln.newline),$(shell $(kiln.command) $1 --for-eval $2))))

# NAME=VALUE as arguments, with a new one at each blank. Usage: $(call kiln.pass,NAMES)
kiln.pass = $(foreach kiln.name,$1,$(subst $(kiln.space),' ' ,$(call kiln.quote,$(kiln.name)=$($(kiln.name)))))

# The variables among NAMES that are set, less those from ORIGIN. Usage: $(call kiln.set,NAMES,ORIGIN)
kiln.set = $(foreach kiln.name,$(filter $1,$(.VARIABLES)),$(if $(filter $2,$(origin $(kiln.name))),,$(kiln.name)))

# This sets kiln.settings, the patterns of the settings' names, and kiln.environment.
$(eval $(call kiln.ask,settings,--format make))

# kiln gets the settings' values, and the names of the variables that could be misspelt settings.
# Make 4.3 gives $(shell) the environment that it started with, so changes to that are passed too.
kiln.variables := \
    $(foreach kiln.name,$(filter-out $(kiln.environment),$(call kiln.set,KILN_% $(KILN_LIBS:=.%) $(kiln.settings),default)),$(call kiln.quote,$(kiln.name))) \
    $(call kiln.pass,$(filter $(kiln.settings),$(call kiln.set,$(KILN_LIBS:=.%) $(filter-out \%.%,$(kiln.settings)),default))) \
    $(call kiln.pass,$(call kiln.set,$(kiln.environment),environment))

kiln.dry_run := $(if $(call kiln.given,n)$(call kiln.given,q)$(call kiln.given,t),--dry-run)
$(eval $(call kiln.ask,plan,$(kiln.dry_run) -- $(kiln.variables)))
ifndef kiln.planned
$(error $(kiln.command) printed no rules; check that KILN names the kiln that this file came with)
endif

# The libraries' settings as they stand, unexpanded, a word for each.
kiln.snapshot = $(foreach kiln.name,$(filter $(kiln.settings),$(filter $(KILN_LIBS:=.%),$(.VARIABLES))),$(subst \
    %,_,$(subst $(kiln.space),_,$(strip $(kiln.name)=$(value $(kiln.name))))))
kiln.planned_with := $(kiln.snapshot)

.PHONY: kiln.late-settings
kiln.late-settings:
	$(foreach late,$(filter-out $(kiln.planned_with),$(kiln.snapshot)),$(warning kiln: $(firstword \
	    $(subst =, ,$(late))) is set after kiln.mk is included or for one goal only, which has no effect))

.PHONY: kiln-plan
kiln-plan kiln-compile-commands: private SHELL := /bin/sh
kiln-plan kiln-compile-commands: private .SHELLFLAGS := -c
kiln-plan:
	@$(kiln.command) plan -- $(kiln.variables)

include $(call kiln.escape,$(kiln.here))matrix.mk

.DEFAULT_GOAL := $(kiln.default_goal)
endif
