# With kiln installed: make tune && make && build/compare 512x512x512

KILN_LIBS := blas
blas.sources := gemm.cu
blas.targets := sm_80 sm_90 host
blas.variants := TILE=16,32,64,128 WORK=1,2,4,8 DEPTH=8,32
# A block has (TILE / WORK)^2 threads. Under 16 is no use, and over 1,024 does not run.
blas.variants_exclude := TILE=16,WORK=8 TILE=64,WORK=1 TILE=128,WORK=1 TILE=128,WORK=2
blas.tuning := blas.tuning
include $(shell kiln --print-makefile)

CFLAGS ?= -O2 -Wall -Wextra
SHAPES ?= 64x64x64 128x128x128 256x256x256 1024x1024x1024 4096x4096x512 16x4096x1024 4096x32x1024

.DEFAULT_GOAL := build/compare
build/tuner build/compare: build/%: %.c problem.c build/embed/libblas.a problem.h build/embed/blas.h
	$(CC) -std=c11 $(CFLAGS) -Ibuild/embed $(wordlist 1,3,$^) $(shell pkg-config --cflags --libs kiln-tune) -o $@

.PHONY: tune
tune: build/tuner
	kiln tune $< -o $(blas.tuning) $(addprefix --shape ,$(SHAPES))
