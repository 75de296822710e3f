# `make kiln-matrix` builds every library for every architecture, once for each toolchain that
# KILN_MATRIX_NVCC and KILN_MATRIX_HIP list, in $(KILN_BUILD)/matrix/. It checks each pack, and that each
# device would get an image. No GPU needed.

kiln.matrix_targets = $(or $(KILN_MATRIX_TARGETS),sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_120 \
    compute_75 gfx90a gfx942 gfx1100 gfx1201 gfx10-3-generic)
kiln.matrix_devices = $(or $(KILN_MATRIX_DEVICES),$(if $(KILN_MATRIX_TARGETS),$(filter-out \
    compute_% sm_%a sm_%f %-generic,$(KILN_MATRIX_TARGETS)),$(kiln.default_devices)))
kiln.default_devices = $(if $(filter cuda,$(KILN_SKIP)),,sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_110 sm_120) \
    $(if $(filter hip,$(KILN_SKIP)),,gfx90a:sramecc+:xnack- gfx942:sramecc+:xnack- gfx1032 gfx1100 gfx1201)

# Builds and checks one row. Usage: $(call kiln.matrix_row,FOLDER,VARIABLES THAT CHOOSE THE TOOLS)
define kiln.matrix_row
+$(MAKE) --no-print-directory -f $(or $(kiln.makefile),$(firstword $(MAKEFILE_LIST))) KILN_BUILD=$1 $2 \
    $(if $(kiln.prefix),kiln.prefix=$(kiln.prefix)) \
    $(foreach lib,$(KILN_LIBS),$(lib).targets=$(call kiln.quote,$(kiln.matrix_targets))) kernels
$(foreach lib,$(KILN_LIBS),$(kiln.run) verify $1/embed/lib$(lib).a $(foreach device,$(kiln.matrix_devices),&& \
    $(kiln.command) select $1/embed/lib$(lib).a $(device) >/dev/null)
)
endef

# The folder of a toolchain's row. Usage: $(call kiln.matrix_folder,WORD OF THE LIST)
kiln.matrix_folder = $(KILN_BUILD)/matrix/$(subst =,+,$(subst /,_,$1))

# The variables for a word of KILN_MATRIX_HIP. Usage: $(call kiln.matrix_hip,CLANG=HIP_FOLDER)
kiln.matrix_hip = HIPCC= KILN_CLANG=$(word 1,$(subst =, ,$1)) HIP_PATH=$(word 2,$(subst =, ,$1))

.PHONY: kiln-matrix
kiln-matrix:
	$(if $(KILN_MATRIX_NVCC)$(KILN_MATRIX_HIP),,$(call kiln.matrix_row,$(call kiln.matrix_folder,default)))
	$(foreach nvcc,$(KILN_MATRIX_NVCC),$(call kiln.matrix_row,$(call kiln.matrix_folder,$(nvcc)),NVCC=$(nvcc) PTXAS=))
	$(foreach hip,$(KILN_MATRIX_HIP),$(call kiln.matrix_row,$(call kiln.matrix_folder,$(hip)),$(call kiln.matrix_hip,$(hip))))
