# AMD: hipcc or clang to LLVM IR, the AMDGPU back end and lld to a code object.
kiln.hip.sources := .cu .hip
kiln.hip.ir_sources := .ll .bc
kiln.hip.ir := ll
kiln.hip.environment := ROCM_PATH HIP_PATH HIP_CLANG_PATH HIP_DEVICE_LIB_PATH \
    HIPCC_COMPILE_FLAGS_APPEND CONDA_PREFIX
kiln.hip.settings = $(call kiln.tool,HIPCC) $(call kiln.tool,KILN_CLANG) $(call kiln.text,$1,min_hip) \
    :hip_flags: $($1.hip_flags)
