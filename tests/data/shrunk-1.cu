/* The source of shrunk-1.so, the sample of a shrunk binary's format 1. With CUDA 13.0:
 *
 *   nvcc -shared -Xcompiler -fPIC -cudart shared -arch=sm_90 -Xlinker -s shrunk-1.cu -o shrunk-1.so
 *   kiln shrink shrunk-1.so -o shrunk-1.so --compress fast */
__global__ void twice(int *values) {
    values[threadIdx.x] *= 2;
}
