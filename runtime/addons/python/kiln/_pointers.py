"""Which arrays a pointer takes."""

from typing import Any

from ._types import Type

COMPLEX = {"float16": "complex32", "float32": "complex64", "float64": "complex128"}

# Triton's integers have no sign, and it stores a bool in a byte.
TRITON_INTEGERS = {f"i{bits}": (f"int{bits}", f"uint{bits}") for bits in (8, 16, 32, 64)} | {"i1": ("bool",)}


def elements_for(pointee: Type) -> tuple[str, ...]:
    """The arrays' element types, the closest first. Empty if any will do."""
    if pointee.kind == "void" and pointee.name in TRITON_INTEGERS:
        return TRITON_INTEGERS[pointee.name]
    if pointee.name == "char":
        return ("int8", "uint8")
    if pointee.kind == "enum":
        return (f"int{8 * pointee.size}", f"uint{8 * pointee.size}")
    if pointee.element:
        return (pointee.element,)
    if pointee.kind in ("void", "incomplete"):
        return ()
    if pointee.kind == "pointer":
        return ("int64", "uint64")
    lane = pointee.lane
    if not lane:
        return ("record", "uint8")
    is_pair = pointee.size == 2 * lane.size and lane.element in COMPLEX
    return (*elements_for(lane), *([COMPLEX[str(lane.element)]] if is_pair else []), "record")


def is_const(target: Type) -> bool:
    return target.kind == "const" or (target.kind == "array" and is_const(target.target))


def _record_difference(declared: Type, dtype: Any, path: str) -> str | None:
    if dtype.itemsize != declared.size:
        return f"{path} has {dtype.itemsize} bytes, not {declared.size}"
    if declared.kind == "array" and dtype.subdtype:
        while declared.kind == "array":
            declared = declared.target.unqualified
        return _record_difference(declared, dtype.base, path)
    if declared.kind == "struct" and dtype.names:
        if len(dtype.names) != len(declared.fields):
            return f"{path} has {len(dtype.names)} fields, not {len(declared.fields)}"
        for name, field in zip(dtype.names, declared.fields):
            part, offset = dtype.fields[name][:2]
            if name != field.name and name in (other.name for other in declared.fields):
                return f"{path}.{name} stands where {field.name} should"
            if offset != field.offset:
                return f"{path}.{name} is at byte {offset}, not {field.offset}"
            if difference := _record_difference(field.type.unqualified, part, f"{path}.{name}"):
                return difference
        return None
    if declared.kind in ("union", "opaque") or (dtype.isnative and dtype.base.name in elements_for(declared)):
        return None
    return f"{path} is {dtype}, not {declared}"


class RecordCheck:
    """Holds an array of records to the struct: NumPy's by their fields, others by their size."""

    def __init__(self, label: str, pointee: Type) -> None:
        self._label, self._pointee = label, pointee
        self._passed: set[object] = set()

    def __call__(self, array: object, item_size: int) -> None:
        dtype = getattr(array, "dtype", None)
        if dtype is None and item_size != self._pointee.size:
            raise TypeError(f"{self._label} points at records of {self._pointee.size} bytes, not {item_size}")
        if dtype is None or dtype in self._passed:
            return
        if difference := _record_difference(self._pointee, dtype, "the record"):
            raise TypeError(f"{self._label} does not match the array: {difference}; make its dtype with align=True")
        self._passed.add(dtype)
