"""Packs that no kiln would write, under checksums that are right."""

import ctypes
import ctypes.util
import struct

import pytest

HEADER_BYTES, TABLES_AT = 240, 144
IMAGES, KERNELS = 1, 2


class Hash(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def checksum(data):
    name = ctypes.util.find_library("xxhash") or pytest.skip("libxxhash is not installed")
    function = ctypes.CDLL(name).XXH3_128bits
    function.restype = Hash
    value = function(bytes(data), ctypes.c_size_t(len(data)))
    return struct.pack(">QQ", value.high, value.low)


class Forged:
    def __init__(self, path):
        self.data = bytearray(path.read_bytes())

    def table(self, number):
        """Its offset in the pack."""
        return struct.unpack_from("<I", self.data, TABLES_AT + 8 * number)[0]

    def put(self, offset, layout, *values):
        struct.pack_into(layout, self.data, offset, *values)
        return self

    def rename(self, old, new):
        """Replaces a string of the index, or the library's name, by one that is no longer."""
        assert len(new) <= len(old)
        return self.put(self.data.index(old + b"\0"), f"{len(old)}s", new)

    def sealed(self):
        index_end = struct.unpack_from("<I", self.data, 24)[0]
        self.data[128:144] = checksum(self.data[HEADER_BYTES:index_end])
        self.data[224:HEADER_BYTES] = checksum(self.data[:224])
        return bytes(self.data)
