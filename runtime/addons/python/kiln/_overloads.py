"""Several kernels under one name: a template's instances, and overloads."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

from . import _names
from ._kernel import Kernel
from ._native import ArgumentError, Dispatcher, describe_array
from ._pointers import elements_for, is_const
from ._types import Type

MOST_LISTED = 12
KILN_ERROR_NOT_FOUND = 6


class NotBuiltError(ArgumentError, KeyError):
    """The library has no kernel or instance of that name."""

    status = KILN_ERROR_NOT_FOUND

    def __str__(self) -> str:
        return str(self.args[0])


def listing(lines: list[str]) -> str:
    rest = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return "".join(f"\n  {line}" for line in lines[:MOST_LISTED] + rest)


def _conversions(declared: Type, value: object) -> int:
    """How loosely a value fits a parameter that takes it. As in C++, the closest fit wins."""
    if array := describe_array(value):
        element, read_only, _ = array
        if declared.kind != "pointer":
            return 0
        pointee = declared.target.unqualified
        is_exact = pointee.lane is pointee or element == "record"
        looseness = 0 if is_exact else 2 if elements_for(pointee) else 4
        if read_only:
            return looseness + (0 if is_const(declared.target) else 8)
        return looseness + is_const(declared.target)
    if hasattr(value, "dtype"):  # a NumPy scalar
        return 2 * (str(value.dtype) != declared.element)
    if isinstance(value, Integral):
        wanted = ("bool",) if isinstance(value, bool) else ("int", "uint")
        return 0 if declared.kind == "scalar" and str(declared.element).startswith(wanted) else 2
    return 0


def _refusal(kernel: Kernel, arguments: tuple[object, ...]) -> str | None:
    if len(arguments) != len(kernel._slots):
        return f"{kernel} takes {len(kernel._slots)} arguments, not {len(arguments)}"
    for slot, value in zip(kernel._slots, arguments):
        try:
            slot.check(value)
        except TypeError as error:
            return str(error)
        except ValueError:  # the type fits, and the call will say what is wrong with the value
            continue
    return None


def _is_told_by_its_type(value: object) -> bool:
    if array := describe_array(value):
        return array[0] != "record" and not isinstance(value, (bytes, bytearray, memoryview))
    return value is None or hasattr(value, "__float__")


class Overloads(Dispatcher):
    """Call it to choose a kernel by the arguments' types, or subscript it with template arguments."""

    __iter__ = None  # or Python would try __getitem__(0), (1) and so on

    def __init__(self, name: str, members: dict[str, _names.Name], make: Callable[[str], Kernel]) -> None:
        self.name, self._members, self._make = name, members, make
        self._subscripts: dict[object, Any] = {}

    def __repr__(self) -> str:
        return f"<kiln.Overloads {self.name}: {len(self._members)} kernels>"

    @property
    def kernels(self) -> list[Kernel]:
        return [self._make(name) for name in self._members]

    def __getitem__(self, arguments: object) -> Any:
        """A Kernel, or Overloads if several fit. Trailing arguments may be left out, and `...` fits any."""
        try:
            return self._subscripts[arguments]
        except KeyError:
            pass
        found = self._subscripts[arguments] = self._select(arguments if isinstance(arguments, tuple) else (arguments,))
        return found

    def _matching(self, wanted: list[str | None], spelling: Callable[[str], str]) -> dict[str, _names.Name]:
        def fits(arguments: tuple[str, ...] | None) -> bool:
            if arguments is None or len(wanted) > len(arguments):
                return False
            return all(text is None or spelling(text) == spelling(argument) for text, argument in zip(wanted, arguments))

        found = {name: parts for name, parts in self._members.items() if fits(parts.arguments)}
        return {name: parts for name, parts in found.items() if len(parts.arguments or ()) == len(wanted)} or found

    def _select(self, arguments: tuple[object, ...]) -> "Kernel | Overloads":
        wanted = [None if argument is ... else _names.spell(argument) for argument in arguments]
        # The exact spelling comes first, since `long` and `long long` mean the same.
        found = self._matching(wanted, str) or self._matching(wanted, _names.meaning)
        name = f"{self.name}<{', '.join(text or '...' for text in wanted)}>"
        if not found:
            raise NotBuiltError(f"{name} was not built; instantiate it in the kernel's source. "
                                f"The library has:{listing(list(self._members))}")
        return self._make(*found) if len(found) == 1 else Overloads(name, found, self._make)

    def _choose(self, arguments: tuple[object, ...]) -> tuple[Kernel, bool]:
        """The extension calls this, and keeps the answer if the arguments' types alone decided it."""
        refusals = {kernel: _refusal(kernel, arguments) for kernel in self.kernels}
        costs = {kernel: sum(_conversions(parameter.type, value) for parameter, value in zip(kernel._parameters, arguments))
                 for kernel, refusal in refusals.items() if refusal is None}
        if not costs:
            raise TypeError(f"no kernel named {self.name} takes these arguments:{listing([str(why) for why in refusals.values()])}")
        least = min(costs.values())
        best = [kernel for kernel, cost in costs.items() if cost == least]
        if len(best) > 1:
            raise TypeError(f"several kernels take these arguments; choose one by its template arguments, as in {self.name}[...], "
                            f"or by its whole name, as in library[{best[0].name!r}]:{listing([kernel.name for kernel in best])}")
        return best[0], all(map(_is_told_by_its_type, arguments))
