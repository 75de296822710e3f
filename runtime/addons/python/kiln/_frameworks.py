"""What kiln knows of other packages' arrays, streams and devices. It imports none of those packages.

The extension calls these functions by name.
"""

import enum
import operator
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Protocol(enum.IntEnum):
    NONE = 0
    BUFFER = 1
    DLPACK = 2
    ADDRESS = 3
    CUPY = 4


DLPACK_CUDA, DLPACK_ROCM = 2, 10


class Producer(NamedTuple):
    """How to reach the memory of one type's objects; see producer.h."""

    protocol: Protocol
    export: Callable[[Any, int | None], object] | None = None
    current_stream: Callable[[int], int] | None = None
    exchange: object = None
    immutable: bool = False
    device_type: int = 0


class writable:
    """Lets a kernel write to a JAX array. Nothing else may share the array's memory."""

    def __init__(self, array: object) -> None:
        if not _is_jax_array(type(array)):
            raise TypeError(f"kiln.writable takes a JAX array, not {type(array).__name__}")
        self.array = array


def derives(kind: type, module: str, name: str) -> bool:
    """A class of a module that has not been imported can have no instances."""
    base = getattr(sys.modules.get(module), name, None)
    return base is not None and issubclass(kind, base)


def _is_jax_array(kind: type) -> bool:
    """jax.Array answers isinstance in its own way, so a type is known by its module."""
    return kind.__module__.partition(".")[0] in ("jax", "jaxlib") and hasattr(kind, "__dlpack__")


def _export(array: Any, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        return array.__dlpack__(stream=stream)


def _torch(kind: type) -> Producer:
    torch = sys.modules["torch"]
    # Unlike Tensor.__dlpack__, to_dlpack takes a tensor that requires a gradient, and records no event.
    to_dlpack = torch.utils.dlpack.to_dlpack
    raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return Producer(Protocol.DLPACK, lambda tensor, _: to_dlpack(tensor),
                    raw_stream or (lambda number: int(torch.cuda.current_stream(number).cuda_stream)),
                    getattr(kind, "__dlpack_c_exchange_api__", None))


def _cupy(kind: type) -> Producer:
    cuda = sys.modules["cupy"].cuda
    get_current_stream = cuda.get_current_stream
    # The stream -1 asks for no synchronization: the kernel runs on CuPy's own stream.
    return Producer(Protocol.CUPY if hasattr(kind, "_c_contiguous") else Protocol.DLPACK,
                    lambda array, _: array.__dlpack__(stream=-1), lambda number: int(get_current_stream(number).ptr),
                    device_type=DLPACK_ROCM if cuda.runtime.is_hip else DLPACK_CUDA)


def producer(kind: type) -> Producer:
    if derives(kind, "torch", "Tensor"):
        return _torch(kind)
    if derives(kind, "cupy", "ndarray"):
        return _cupy(kind)
    if derives(kind, "numpy", "ndarray"):  # DLPack has no words for its records
        return Producer(Protocol.BUFFER)
    if _is_jax_array(kind):
        return Producer(Protocol.DLPACK, _export, immutable=True)
    if kind is writable:
        return Producer(Protocol.DLPACK, lambda wrapper, stream: wrapper.array.__dlpack__(stream=stream))
    if derives(kind, "ctypes", "c_void_p"):
        return Producer(Protocol.ADDRESS)
    if derives(kind, "numpy", "generic"):  # a scalar, though it has a buffer
        return Producer(Protocol.NONE)
    if hasattr(kind, "__dlpack__"):
        return Producer(Protocol.DLPACK, _export)
    return Producer(Protocol.BUFFER)


def plain_bool(value: object) -> object:
    return bool(value) if derives(type(value), "numpy", "bool_") else value


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "cuda_stream"):  # PyTorch
        return int(stream.cuda_stream)
    if hasattr(stream, "ptr"):  # CuPy
        return int(stream.ptr)
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if derives(type(stream), "ctypes", "c_void_p"):
        return int(stream.value or 0)
    if not hasattr(stream, "__index__"):
        raise TypeError(f"stream= takes a framework's stream or its handle as an integer, not {type(stream).__name__}")
    return operator.index(stream)


def device_id(device: Any) -> str:
    """kiln's name for a device: "cuda:0", "hip:1" or "host"."""
    if isinstance(device, str):
        return "host" if device == "cpu" else device
    if derives(type(device), "torch", "device"):
        torch = sys.modules["torch"]
        if device.type != "cuda":
            return device_id(device.type)
        number = torch.cuda.current_device() if device.index is None else device.index
        return f"{'hip' if torch.version.hip else 'cuda'}:{number}"  # PyTorch for ROCm says "cuda" too
    if derives(type(device), "cupy.cuda", "Device"):
        return f"{'hip' if sys.modules['cupy'].cuda.runtime.is_hip else 'cuda'}:{device.id}"
    raise TypeError(f"device= takes a name such as 'cuda:0' or a device of PyTorch or CuPy, not {type(device).__name__}")


def variant_keys(variant: object) -> str:
    if not isinstance(variant, Mapping):
        raise TypeError(f"variant= takes a string such as 'TILE=64,STAGES=2' or a dict, not {type(variant).__name__}")
    return ",".join([f"{key}={value}" for key, value in variant.items()])
