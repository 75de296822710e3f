"""From a parameter's declared type to its slot, which the extension fills with a checked value; see slot.h."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ._frameworks import derives
from ._native import Slot, describe_array
from ._pointers import RecordCheck, elements_for, is_const
from ._types import Field, Type

Members = list[tuple[Slot, object]]


class Place(NamedTuple):
    """A parameter, or a field within one."""

    kernel: str
    name: str  # "recipe.range.first"
    type: Type
    offset: int

    @property
    def label(self) -> str:
        return f"{self.kernel}: parameter '{self.name}' ({self.type})"

    def slot(self, kind: str, **details: Any) -> Slot:
        return Slot(kind, self.name, self.label, self.offset, self.type.size, **details)

    def integer_slot(self, kind: str) -> Slot:
        return self.slot(kind, width=1 if kind == "bool" else 8 * self.type.size)


def _is_bytes(value: object) -> bool:
    kind = type(value)
    if isinstance(value, (bytes, bytearray, memoryview)) or derives(kind, "numpy", "void"):
        return True
    return any(derives(kind, "ctypes", name) for name in ("Structure", "Union", "Array"))


def _integer_kind(declared: Type) -> str:
    element = str(declared.element)
    return "bool" if element == "bool" else "unsigned" if element.startswith("u") else "signed"


class Composite:
    """Takes a value apart into the values of simpler slots. Bytes of the right size do for any."""

    takes = "bytes"

    def __init__(self, place: Place) -> None:
        self.place = place
        self.raw = place.slot("bytes")

    def __call__(self, value: object) -> Members:
        members = [(self.raw, value)] if _is_bytes(value) else self.take_apart(value)
        if members is None:
            raise TypeError(f"{self.place.label} takes {self.takes}, not {type(value).__name__}")
        return members

    def take_apart(self, value: Any) -> Members | None:
        return None


class Struct(Composite):
    takes = "a dict, a tuple, a dataclass or bytes"

    @cached_property
    def slots(self) -> list[Slot]:
        return [_field_slot(self.place, field) for field in self.place.type.fields]

    @cached_property
    def names(self) -> list[list[str]]:
        """For each field, the keys that belong to it."""
        return [_names_in(field) for field in self.place.type.fields]

    def take_apart(self, value: Any) -> Members | None:
        if isinstance(value, Mapping):
            return self.by_name(value)
        if hasattr(value, "_asdict"):
            return self.by_name(value._asdict())
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self.by_name({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
        if isinstance(value, complex):
            value = (value.real, value.imag)
        if not isinstance(value, (tuple, list)) or self.place.type.kind == "union":
            return None
        if len(value) != len(self.slots):
            raise TypeError(f"{self.place.label} has {len(self.slots)} fields, not {len(value)}")
        return list(zip(self.slots, value))

    def by_name(self, values: Mapping[str, object]) -> Members:
        label, known = self.place.label, [name for names in self.names for name in names]
        if len(set(known)) < len(known):
            raise TypeError(f"{label} has a field that hides one of its base class; pass a tuple")
        if unknown := [name for name in values if name not in known]:
            raise TypeError(f"{label} has no field {unknown[0]!r}; it has {', '.join(known)}")
        is_union = self.place.type.kind == "union"
        members: Members = []
        for field, slot, names in zip(self.place.type.fields, self.slots, self.names):
            given = {name: values[name] for name in names if name in values}
            if given:
                members.append((slot, given[field.name] if field.name else given))
            elif names and not is_union:
                raise TypeError(f"{label} needs a value for its field '{names[0]}'")
        if is_union and len(members) != 1:
            raise TypeError(f"{label} is a union, so give exactly one of {', '.join(known)}")
        return members


class Array(Composite):
    takes = "a sequence or bytes"

    @cached_property
    def slots(self) -> list[Slot]:
        place, item = self.place, self.place.type.target.unqualified
        return [slot_for(Place(place.kernel, f"{place.name}[{i}]", item, place.offset + i * item.size))
                for i in range(place.type.size // item.size)]

    def take_apart(self, value: Any) -> Members | None:
        values = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(values, Sequence) or isinstance(values, str):
            return None
        if len(values) != len(self.slots):
            raise ValueError(f"{self.place.label} takes {len(self.slots)} values, not {len(values)}")
        return list(zip(self.slots, values))


class Enum(Composite):
    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self.number = place.integer_slot(_integer_kind(place.type))

    def take_apart(self, value: Any) -> Members:
        values = self.place.type.values
        if isinstance(value, str) and value not in values:
            raise ValueError(f"{self.place.label} has no value {value!r}; it has {', '.join(values)}")
        return [(self.number, values[value] if isinstance(value, str) else value)]


class Untyped(Composite):
    """Only the size is known, so the value's own type says what to store."""

    takes = "a value of that size: a NumPy or ctypes scalar, or bytes"

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        size = place.type.size
        self.signed = place.integer_slot("signed") if size in (1, 2, 4, 8) else None
        self.unsigned = place.integer_slot("unsigned") if size in (1, 2, 4, 8) else None
        self.real = place.slot("float") if size in (4, 8) else None
        self.pointer = place.slot("pointer") if size == 8 else None

    def take_apart(self, value: Any) -> Members | None:
        slot: Slot | None = None
        if derives(type(value), "numpy", "generic") or derives(type(value), "ctypes", "_SimpleCData"):
            slot = self.raw
        elif isinstance(value, int):
            slot = self.signed if value < 0 else self.unsigned
        elif isinstance(value, float):
            slot = self.real
        elif value is None or describe_array(value):
            slot = self.pointer
        return [(slot, value)] if slot else None


def _names_in(field: Field) -> list[str]:
    """An anonymous struct or union lends its fields' names to its holder."""
    return [field.name] if field.name else [name for inner in field.type.fields for name in _names_in(inner)]


def _field_slot(holder: Place, field: Field) -> Slot:
    name = f"{holder.name}.{field.name}" if field.name else holder.name
    if field.type.kind != "bits":
        return slot_for(Place(holder.kernel, name, field.type.unqualified, holder.offset + field.offset))
    place, first_bit, width = Place(holder.kernel, name, field.type, holder.offset + field.offset // 8), field.offset % 8, field.type.size
    declared = field.type.target.unqualified
    is_unsigned_enum = declared.kind == "enum" and all(value >= 0 for value in declared.values.values())
    return Slot("unsigned" if is_unsigned_enum else _integer_kind(declared), name, place.label, place.offset,
                (first_bit + width + 7) // 8, first_bit=first_bit, width=width)


def _pointer_slot(place: Place) -> Slot:
    pointee = place.type.target.unqualified
    elements = elements_for(pointee)
    return place.slot("pointer", elements=elements, item=pointee.size, align=pointee.align, writes=not is_const(place.type.target),
                      helper=RecordCheck(place.label, pointee) if elements else None)


def slot_for(place: Place) -> Slot:
    declared, element = place.type, place.type.element
    if declared.kind == "pointer":
        return _pointer_slot(place)
    if element in ("float16", "float32", "float64"):
        return place.slot("float")
    if element == "bfloat16":
        return place.slot("bfloat")
    if declared.kind == "scalar":
        return place.integer_slot(_integer_kind(declared))
    composites = {"enum": Enum, "array": Array, "untyped": Untyped, "struct": Struct, "union": Struct}
    # Bit-fields make a struct opaque to C, but not to Python. A vtable pointer is an untyped field.
    has_plain_fields = bool(declared.fields) and all(field.type.kind != "untyped" for field in declared.fields)
    return place.slot("composite", helper=composites.get(declared.kind, Struct if has_plain_fields else Composite)(place))
