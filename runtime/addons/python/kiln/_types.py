"""The kernels' declared types, as a pack describes them. embed/model/declarations.c writes that text."""

import json
from typing import NamedTuple

# The element types that have a struct in CUDA, HIP, PyTorch or CUTLASS, and the names of Triton's IR.
NAMED_ELEMENTS = {name: element for element, names in {
    "float16": "__half __half_raw half _Float16 __fp16 c10::Half cutlass::half_t f16",
    "bfloat16": "__nv_bfloat16 __nv_bfloat16_raw __bf16 c10::BFloat16 cutlass::bfloat16_t bf16",
    "float8_e4m3fn": "__nv_fp8_e4m3 __hip_fp8_e4m3 c10::Float8_e4m3fn cutlass::float_e4m3_t f8E4M3FN",
    "float8_e5m2": "__nv_fp8_e5m2 __hip_fp8_e5m2 c10::Float8_e5m2 cutlass::float_e5m2_t f8E5M2",
    "float8_e4m3fnuz": "__hip_fp8_e4m3_fnuz c10::Float8_e4m3fnuz f8E4M3FNUZ",
    "float8_e5m2fnuz": "__hip_fp8_e5m2_fnuz c10::Float8_e5m2fnuz f8E5M2FNUZ",
    "float8_e8m0fnu": "__nv_fp8_e8m0 c10::Float8_e8m0fnu",
}.items() for name in names.split()}
PAIRS = {"__half2": "__half", "__nv_bfloat162": "__nv_bfloat16"}


class Field(NamedTuple):
    name: str
    type: "Type"
    offset: int  # in bits for a bit-field


class Type:
    """`kind` is void, scalar, pointer, array, const, untyped, enum, struct, union, opaque, incomplete or bits."""

    def __init__(self, kind: str, name: str = "", size: int = 0, align: int = 1) -> None:
        self.kind, self.name, self.size, self.align = kind, name, size, align
        self.target: Type = self
        self.fields: list[Field] = []
        self.values: dict[str, int] = {}

    def __str__(self) -> str:
        if self.kind == "pointer":
            return f"{self.target} *".replace("* *", "**")
        if self.kind == "const":
            return f"{self.target} const" if self.target.kind == "pointer" else f"const {self.target}"
        if self.kind == "array":
            return f"{self.target}[{self.size // self.target.size}]"
        if self.kind == "bits":
            return f"{self.target} : {self.size}"
        if self.kind == "untyped":
            return f"{self.size} bytes"
        return self.name or self.kind

    @property
    def unqualified(self) -> "Type":
        return self.target.unqualified if self.kind == "const" else self

    @property
    def element(self) -> str | None:
        """NumPy's name for the type, if it is one number."""
        if self.name in NAMED_ELEMENTS:
            return NAMED_ELEMENTS[self.name]
        if self.kind == "enum":
            fits_int = self.size == 4 and all(value < 2**31 for value in self.values.values())
            signed = fits_int or any(value < 0 for value in self.values.values())
            return f"{'' if signed else 'u'}int{8 * self.size}"
        if self.kind != "scalar":
            return None
        if self.name == "bool":
            return "bool"
        if self.name in ("float", "double"):
            return f"float{8 * self.size}"
        return f"{'u' if self.name.startswith(('u', 'size_t')) else ''}int{8 * self.size}"

    @property
    def lane(self) -> "Type | None":
        """The one number type that fills this type, as float does float4 and float[3][3]."""
        if self.element:
            return self
        if self.kind in ("array", "const"):
            return self.target.lane
        if self.kind != "struct" or sum(field.type.size for field in self.fields) != self.size:
            return None
        lanes = [field.type.lane for field in self.fields]
        elements = {lane.element if lane else None for lane in lanes}
        return lanes[0] if len(elements) == 1 else None


class Declarations:
    """Makes a type only when a kernel needs it, since a library may have thousands."""

    def __init__(self, text: bytes) -> None:
        self._document = json.loads(text) if text else None
        self._made: dict[int, Type] = {}

    def parameters(self, kernel: int, sizes: list[int]) -> list[Field]:
        """A pack that declares nothing still has the parameters' sizes."""
        if self._document is None:
            return [Field(f"arg{position}", Type("untyped", size=size), 0) for position, size in enumerate(sizes)]
        signature = self._document["signatures"][self._document["kernels"][kernel]]
        return [Field(name or f"arg{position}", self._type(number), 0) for position, (name, number) in enumerate(signature)]

    def _type(self, number: int) -> Type:
        pending: list[int] = []
        wanted = self._start(number, pending)
        while pending:  # no recursion: a chain of pointers may be long, or lead back to its start
            self._finish(pending.pop(), pending)
        return wanted

    def _start(self, number: int, pending: list[int]) -> Type:
        if number not in self._made:
            assert self._document
            self._made[number] = Type(*self._document["types"][number][:4])
            pending.append(number)
        return self._made[number]

    def _finish(self, number: int, pending: list[int]) -> None:
        assert self._document
        made, (*_, details) = self._made[number], self._document["types"][number]
        if isinstance(details, int):
            made.target = self._start(details, pending)
        elif made.kind == "enum":
            made.values = dict(details)
        elif made.name in PAIRS:
            lane = Type("struct", PAIRS[made.name], 2, 2)
            made.fields = [Field("x", lane, 0), Field("y", lane, 2)]
        else:
            made.fields = [Field(name, self._start(part, pending), offset) for name, part, offset in details]
