# NVIDIA: nvcc to PTX, ptxas to a cubin.
kiln.cuda.sources := .cu
kiln.cuda.ir_sources := .ptx
kiln.cuda.ir := ptx
kiln.cuda.environment := CUDA_HOME CUDA_PATH NVCC_CCBIN NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS
kiln.cuda.settings = $(call kiln.tool,NVCC) $(call kiln.tool,PTXAS) $(call kiln.tool,NVRTC) $(call kiln.tool,NVLINK) \
    $(foreach name,min_cuda front_end share split,$(call kiln.text,$1,$(name))) \
    :cuda_flags: $($1.cuda_flags) :ptxas_flags: $($1.ptxas_flags)
