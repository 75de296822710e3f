#include "put.cuh"

__global__ void put_whole(int *to, const int *from, size_t count) {
    put_to_next(to, from, count);
}
