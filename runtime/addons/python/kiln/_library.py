"""A pack's kernels, as attributes."""

import difflib
import os
from functools import cached_property
from typing import Any

from . import _names
from ._kernel import Kernel
from ._native import Error, Pack
from ._overloads import NotBuiltError, Overloads
from ._types import Declarations

KILN_ERROR_DAMAGED = 8


class Contents:
    """What the namespaces of one pack share."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.records = {name: (number, sizes, needs_block) for number, (name, sizes, needs_block) in enumerate(pack.kernels())}
        self._kernels: dict[str, Kernel] = {}

    @cached_property
    def names(self) -> dict[str, _names.Name]:
        return {name: _names.parse(name) for name in self.records}

    @cached_property
    def _declarations(self) -> Declarations:
        return Declarations(self.pack.declarations())

    def kernel(self, name: str) -> Kernel:
        if name not in self._kernels:
            number, sizes, needs_block = self.records[name]
            parameters = self._declarations.parameters(number, sizes)
            if [parameter.type.size for parameter in parameters] != sizes:
                error = Error(f"library '{self.pack.name()}': the types of kernel '{name}' do not fit its image; build the pack again")
                error.status = KILN_ERROR_DAMAGED
                raise error
            self._kernels[name] = Kernel(self.pack, name, parameters, needs_block)
        return self._kernels[name]


class Library:
    """The kernels of a pack, or of one C++ namespace in it. It has no methods, so any name can be a kernel's."""

    __iter__ = None  # or Python would try __getitem__(0), (1) and so on

    def __init__(self, contents: Contents, path: tuple[str, ...] = ()) -> None:
        self._contents, self._path = contents, path

    def __repr__(self) -> str:
        return f"<kiln.Library {'::'.join([self._contents.pack.name(), *self._path])}>"

    def __dir__(self) -> list[str]:
        depth = len(self._path)
        paths = (name.path for name in self._contents.names.values())
        return sorted({path[depth] for path in paths if len(path) > depth and path[:depth] == self._path})

    def __getattr__(self, name: str) -> Any:
        """A Kernel, Overloads, or the Library of a namespace."""
        if name in ("_contents", "_path"):  # copy and pickle ask an object that has no state yet
            raise AttributeError(name)
        found = self._find((*self._path, name))
        if found is None:
            raise AttributeError(self._absence(name, dir(self)))
        setattr(self, name, found)
        return found

    def __getitem__(self, name: str) -> Any:
        """Finds a kernel by the name that `kiln inspect` shows, such as "ns::scale<float, 4>" or "fill@a"."""
        whole = "::".join([*self._path, name])
        found = self._contents.kernel(whole) if whole in self._contents.records else self._find(tuple(whole.split("::")))
        if found is None:
            raise NotBuiltError(self._absence(whole, list(self._contents.records)))
        return found

    def _find(self, path: tuple[str, ...]) -> "Kernel | Overloads | Library | None":
        names = self._contents.names
        members = {name: parts for name, parts in names.items() if parts.path == path}
        if len(members) > 1 or any(parts.arguments is not None for parts in members.values()):
            return Overloads("::".join(path), members, self._contents.kernel)
        if members:
            return self._contents.kernel(*members)
        return Library(self._contents, path) if any(parts.path[:len(path)] == path for parts in names.values()) else None

    def _absence(self, name: str, known: list[str]) -> str:
        close = difflib.get_close_matches(name, known, 1)
        advice = f"did you mean '{close[0]}'?" if close else "dir() lists its kernels"
        return f"library '{self._contents.pack.name()}' has no kernel '{name}'; {advice}"


def load(path: "str | bytes | os.PathLike[str]", name: str | None = None) -> Library:
    """Opens a .kiln file, or a shared library or program that holds a pack. `name` chooses among several packs."""
    return Library(Contents(Pack(os.fsencode(path), name)))


def preload(library: Library, device: object = None) -> None:
    """Loads every kernel onto the device now, in place of at its first launch."""
    library._contents.pack.preload(device)
