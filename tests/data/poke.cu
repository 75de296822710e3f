// The tests of debuggers and profilers look for this kernel's name, and for the store on line 5.
namespace ns {
template <class T> __global__ void poke(T *p, int n) {
    int i = threadIdx.x + n;
    p[i] = 1;
}
template __global__ void poke<float>(float *, int);
} // namespace ns
