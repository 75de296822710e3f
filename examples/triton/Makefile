# With kiln installed, and a python3 that has Triton (or KILN_PYTHON): make && build/softmax

KILN_LIBS := ops
ops.sources := ops.py
ops.targets := sm_80 sm_90 gfx942
ops.ops.py.signature := \
    matmul(*fp16:16, *fp16:16, *fp16:16, i32:16, i32:16, i32:16, BLOCK=128, DEPTH=64, num_warps=8) \
    softmax(*fp32:16, *fp32:16, i32:16, WIDTH=1024) \
    scale_tiles(*fp32:16, *fp32:16, i32:16, i32:16, fp32, BLOCK=64)
include $(shell kiln --print-makefile)

CFLAGS ?= -O2 -Wall -Wextra

.DEFAULT_GOAL := build/softmax
build/softmax: softmax.c build/embed/libops.a build/embed/ops.h
	$(CC) -std=c11 $(CFLAGS) -Ibuild/embed $(wordlist 1,2,$^) $(shell pkg-config --cflags --libs kiln) -o $@

# For compare.py, which needs PyTorch and a GPU.
build/libcompare.so: compare.c build/embed/libops.a build/embed/ops.h
	$(CC) -std=c11 $(CFLAGS) -shared -fPIC -Ibuild/embed $(wordlist 1,2,$^) $(shell pkg-config --cflags --libs kiln) -o $@
