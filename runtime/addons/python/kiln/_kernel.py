"""One kernel."""

import re
import struct

from ._native import Launcher, Pack, Slot, describe_array
from ._slots import Place, slot_for
from ._types import Field

Variant = dict[str, int | str]


def _variant(keys: str) -> Variant:
    pairs = (pair.split("=", 1) for pair in keys.split(","))
    return {key: int(value) if re.fullmatch("0|-?[1-9][0-9]*", value) else value for key, value in pairs}


class Kernel(Launcher):
    """Calling it queues the kernel: kernel(*arguments, grid=, block=)."""

    name: str
    _parameters: list[Field]
    _slots: tuple[Slot, ...]

    def __new__(cls, pack: Pack, name: str, parameters: list[Field], needs_block: bool) -> "Kernel":
        slots = tuple(slot_for(Place(name, parameter.name, parameter.type, 0)) for parameter in parameters)
        self = super().__new__(cls, pack, name, slots, needs_block)
        self.name, self._parameters, self._slots = name, parameters, slots
        return self

    def __str__(self) -> str:
        parameters = ", ".join(f"{parameter.type} {parameter.name}".replace("* ", "*") for parameter in self._parameters)
        return f"{self.name.removesuffix(')').rpartition('(')[0] if self.name.endswith(')') else self.name}({parameters})"

    def __repr__(self) -> str:
        return f"<kiln.Kernel {self}>"

    @property
    def variants(self) -> list[Variant]:
        """The variants that were built, the default first."""
        found: list[Variant] = []
        while (keys := self._variant_at(len(found))) is not None:
            found.append(_variant(keys))
        return found

    def tuned(self, *shape: int, device: object = None) -> Variant:
        """The variant that `kiln tune` chose for the nearest shape. `device` may be an array on it."""
        try:
            dimensions = struct.pack(f"{len(shape)}Q", *shape)
        except struct.error:
            raise ValueError(f"{self.name}: the shape {shape} must be made of integers from 0 to 2**64 - 1") from None
        array = describe_array(device)
        return _variant(self._tuned(array[2] if array else device, dimensions))
