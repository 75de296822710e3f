# For a project that holds kiln as a git submodule or a copy: `include path/to/kiln/kiln.mk`, in place
# of `include $(shell kiln --print-makefile)`. It builds kiln below $(KILN_BUILD), includes its rules,
# and sets KILN, KILN_CFLAGS and KILN_LDLIBS. Nothing is installed, and this folder is not written to.

ifndef kiln.checkout
kiln.checkout := $(dir $(lastword $(MAKEFILE_LIST)))
kiln.users_goal := $(.DEFAULT_GOAL)
KILN_BUILD ?= build
kiln.prefix := $(KILN_BUILD)/kiln-prefix
kiln.checkout_folders := $(addprefix $(kiln.checkout),runtime/ embed/ tools/ mk/)

# Make remakes an included file before anything else, and then starts again. The path is relative
# because the project's own may hold blanks. A newer compiler's warnings must not stop a user's build.
$(kiln.prefix)/built.mk: $(wildcard $(kiln.checkout)Makefile \
    $(foreach depth,* */* */*/* */*/*/* */*/*/*/*,$(addsuffix $(depth),$(kiln.checkout_folders))))
	@mkdir -p $(@D)
	+@$(MAKE) -s --no-print-directory -C $(kiln.checkout) WARNINGS= \
	    BUILD="$$(realpath --relative-to=$(kiln.checkout) $(@D))" all
	@echo 'kiln.built := yes' >$@

ifneq ($(filter-out clean distclean,$(or $(MAKECMDGOALS),all)),)
include $(kiln.prefix)/built.mk
endif

ifdef kiln.built
include $(kiln.prefix)/share/kiln/kiln.mk
KILN ?= $(kiln.prefix)/bin/kiln
KILN_CFLAGS := -I$(kiln.prefix)/include
KILN_LDLIBS := $(shell sed -n 's|$${libdir}|$(kiln.prefix)/lib|; s/^Libs: //p' $(kiln.prefix)/lib/pkgconfig/kiln.pc)
endif

.DEFAULT_GOAL := $(kiln.users_goal)
endif
