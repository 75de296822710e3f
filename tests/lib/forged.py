"""Packs that no kiln would write, under checksums that are right."""

import ctypes
import ctypes.util
import struct

import pytest

HEADER_BYTES, TABLES_AT = 240, 144
IMAGES, KERNELS, BLOCKS = 1, 2, 14


class Hash(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def _function(library, name, result):
    path = ctypes.util.find_library(library) or pytest.skip(f"lib{library} is not installed")
    function = getattr(ctypes.CDLL(path), name)
    function.restype = result
    return function


def checksum(data):
    value = _function("xxhash", "XXH3_128bits", Hash)(bytes(data), ctypes.c_size_t(len(data)))
    return struct.pack(">QQ", value.high, value.low)


def unzstd(data):
    """The contents of the frame that `data` starts with, and the bytes after that frame."""
    data, size = bytes(data), ctypes.c_size_t(len(data))
    stored = _function("zstd", "ZSTD_findFrameCompressedSize", ctypes.c_size_t)(data, size)
    out = ctypes.create_string_buffer(_function("zstd", "ZSTD_getFrameContentSize", ctypes.c_uint64)(data, size))
    decompress = _function("zstd", "ZSTD_decompress", ctypes.c_size_t)
    assert decompress(out, ctypes.c_size_t(len(out)), data, ctypes.c_size_t(stored)) == len(out)
    return out.raw, data[stored:]


def zstd(data):
    out = ctypes.create_string_buffer(2 * len(data) + 100)
    compress = _function("zstd", "ZSTD_compress", ctypes.c_size_t)
    size = compress(out, ctypes.c_size_t(len(out)), bytes(data), ctypes.c_size_t(len(data)), 1)
    return out.raw[:size]


def take_apart(pack):
    """A pack of format 3: its header and hashes, its tables expanded, the rest of its index, and its blocks."""
    counts, index_end = struct.unpack_from("<17I", pack, TABLES_AT), struct.unpack_from("<I", pack, 24)[0]
    frame = HEADER_BYTES + 32 * counts[IMAGES] + 16 * counts[BLOCKS]
    return (pack[:frame], *unzstd(pack[frame:index_end]), pack[index_end:])


class Forged:
    """In format 3, `data` is the header, the hashes and the expanded tables."""

    def __init__(self, path):
        self.data = bytearray(path.read_bytes())
        self.frame = None
        if self.data[8] >= 3:
            front, tables, self.declarations, self.blocks = take_apart(self.data)
            self.data, self.frame = front + tables, len(front)

    def table(self, number):
        """Its offset in a pack of format 1 or 2."""
        return struct.unpack_from("<I", self.data, TABLES_AT + 8 * number)[0]

    def put(self, offset, layout, *values):
        struct.pack_into(layout, self.data, offset, *values)
        return self

    def rename(self, old, new):
        """Replaces a string of the index, or the library's name, by one that is no longer."""
        assert len(new) <= len(old)
        return self.put(self.data.index(old + b"\0"), f"{len(old)}s", new)

    def sealed(self):
        pack = bytearray(self.data)
        if self.frame:
            index = pack[:self.frame] + zstd(pack[self.frame:]) + self.declarations
            pack = index + self.blocks.rstrip(b"\0")  # the old padding
            pack += bytes(-len(pack) % 16)
            struct.pack_into("<QI", pack, 16, len(pack), len(index))
        index_end = struct.unpack_from("<I", pack, 24)[0]
        pack[128:144] = checksum(pack[HEADER_BYTES:index_end])
        pack[224:HEADER_BYTES] = checksum(pack[:224])
        return bytes(pack)
