// add.cu's kernel as a compiled PyTorch extension, with the checks that such an extension makes.
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/utils/pybind.h>

void launch_add(const float *x, const float *y, float *out, int n, cudaStream_t stream);

static void checked_add(const at::Tensor &x, const at::Tensor &y, const at::Tensor &out, int n) {
    for (const at::Tensor *tensor : {&x, &y, &out})
        TORCH_CHECK(tensor->is_cuda() && tensor->is_contiguous());
    const c10::cuda::CUDAGuard guard(x.device());
    launch_add(x.data_ptr<float>(), y.data_ptr<float>(), out.data_ptr<float>(), n,
               c10::cuda::getCurrentCUDAStream());
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
    module.def("add", checked_add);
}
