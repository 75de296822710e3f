/* Tensor cores are NVIDIA's alone. Including this header is harmless, and using it is refused. */
