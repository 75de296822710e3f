"""driver_verdicts.py IMAGE...: what the CUDA driver itself makes of each, with no kiln in between.

Prints a JSON list: "ran" if the image's kernel `k` stored 42, else the call that failed.
"""

import ctypes
import json
import os
import sys
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

cuda = ctypes.CDLL(os.environ.get("KILN_CUDA_LIBRARY", "libcuda.so.1"))


def call(name, *arguments):
    if result := getattr(cuda, name)(*arguments):
        raise RuntimeError(f"{name} gave {result}")


def verdict(path, memory):
    library, kernel, value = c_void_p(), c_void_p(), ctypes.c_int(0)
    try:
        call("cuMemcpyHtoD_v2", memory, byref(value), c_size_t(4))
        call("cuLibraryLoadData", byref(library), Path(path).read_bytes(), None, None, 0, None, None, 0)
        call("cuLibraryGetKernel", byref(kernel), library, b"k")
        call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, (c_void_p * 1)(ctypes.addressof(memory)), None)
        call("cuMemcpyDtoH_v2", byref(value), memory, c_size_t(4))
    except RuntimeError as refusal:
        return str(refusal)
    return "ran" if value.value == 42 else f"stored {value.value}"


def main(paths):
    context, memory = c_void_p(), c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxPushCurrent_v2", context)
    call("cuMemAlloc_v2", byref(memory), c_size_t(4))
    print(json.dumps([verdict(path, memory) for path in paths]))


main(sys.argv[1:])
