"""Kernels' names, as `kiln inspect` shows them: ns::scale<float, 4>(float*)@module."""

import re
from typing import NamedTuple

from ._types import NAMED_ELEMENTS

C_ELEMENTS = {name: element for element, names in {
    "float32": "float", "float64": "double", "int8": "signed char,int8_t", "uint8": "unsigned char,uint8_t",
    "int16": "short,int16_t", "uint16": "unsigned short,uint16_t", "int32": "int,int32_t",
    "uint32": "unsigned int,unsigned,uint32_t", "int64": "long,long long,int64_t",
    "uint64": "unsigned long,unsigned long long,uint64_t,size_t",
}.items() for name in names.split(",")}


class Name(NamedTuple):
    path: tuple[str, ...]  # ("ns", "scale")
    arguments: tuple[str, ...] | None  # ("float", "4"), or None for a kernel that is no template


def _split(text: str, separator: str) -> list[str]:
    """Splits where no bracket is open."""
    pieces, depth, start = [], 0, 0
    for match in re.finditer(f"[<(\\[{{]|[>)\\]}}]|{separator}", text):
        if match[0] == separator and depth == 0:
            pieces.append(text[start:match.start()])
            start = match.end()
        elif match[0] != separator:
            depth += 1 if match[0] in "<([{" else -1
    return [*pieces, text[start:]]


def parse(name: str) -> Name:
    *scopes, last = _split(re.sub(r"(@[^@<>()]*)?(#\d+)?$", "", name, count=1), "::")
    base = re.split("[<(]", last, maxsplit=1)[0]
    if not last.startswith("<", len(base)):
        return Name((*scopes, base), None)
    # With the opening bracket gone, the closing one is the first that brings the depth below 0.
    inside, depth = last[len(base) + 1:], 0
    for position, character in enumerate(inside):
        depth += (character in "<(") - (character in ">)")
        if depth < 0:
            inside = inside[:position]
            break
    return Name((*scopes, base), tuple(piece.strip() for piece in _split(inside, ",") if piece.strip()))


def spell(argument: object) -> str:
    """A template argument as text. It may be a string, an integer, a bool or a framework's dtype."""
    if isinstance(argument, bool):
        return str(argument).lower()
    if isinstance(argument, type):  # numpy.float32, or Python's own float
        return argument.__name__
    return str(argument).removeprefix("torch.")


def meaning(text: str) -> str:
    """The same for every spelling of one argument: float and float32; 4u, (char)4 and 4; true and 1; &f and f."""
    text = " ".join(text.split())
    if number := re.fullmatch(r"(?:\(.*\))?(-?\d+)[ul]*", text):
        return number[1]
    if address := re.fullmatch(r"&\(?([\w:]+)(\(.*\)\))?", text):
        return address[1]
    known = {"true": "1", "false": "0", "bool_": "bool"}.get(text) or C_ELEMENTS.get(text) or NAMED_ELEMENTS.get(text)
    return known or text.replace(" ", "")
