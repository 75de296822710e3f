"""Images whose age decides how they are read, or which driver takes them."""

import struct

import pytest

from harness import inspect, need

# y is in device memory, n is a constant reference, and t is threadgroup memory, which no launch passes.
ARGUMENTS = [
    [0, "air.buffer", "air.location_index", 0, 1],
    [1, "air.buffer", "air.buffer_size", 4, "air.location_index", 1, 1, "air.arg_type_size", 4],
    [2, "air.buffer", "air.location_index", 0, 1],
]


def metallib(functions, sized):
    def tag(name, body):
        return name + struct.pack("<H", len(body)) + body

    listing, code = struct.pack("<I", len(functions)), b""
    for name, bitcode in functions.items():
        tags = (
            tag(b"NAME", name.encode() + b"\0")
            + tag(b"TYPE", b"\2")
            + tag(b"OFFT", struct.pack("<3Q", 0, 0, len(code)))
        )
        tags += tag(b"MDSZ", struct.pack("<Q", len(bitcode))) * sized + b"ENDT"
        listing += struct.pack("<I", len(tags) + 4) + tags
        code += bitcode
    start = 88 + len(listing)
    return (
        b"MTLB"
        + struct.pack(
            "<3H2B2H9Q",
            0x8001,
            2,
            2,
            0,
            0,
            0,
            0,
            start + len(code),
            88,
            len(listing),
            *[start, 0] * 2,
            start,
            len(code),
        )
        + listing
        + code
    )


def current_bitcode(project):
    lists = [
        ", ".join(f'!"{item}"' if isinstance(item, str) else f"i32 {item}" for item in argument)
        for argument in ARGUMENTS
    ]
    project.write(
        "k.ll",
        "define void @k(ptr addrspace(1) %y, ptr addrspace(2) %n, ptr addrspace(3) %t) { ret void }\n!air.kernel = !{!0}\n"
        "!0 = !{ptr @k, !{}, !{" + ", ".join("!{" + text + "}" for text in lists) + "}}\n",
    )
    project.run(need("llvm-as-19"), "k.ll")
    return (project / "k.bc").read_bytes()


def llvm_35_bitcode(_):
    """No LLVM at hand writes this: typed pointers, and a type before each member of a metadata list."""

    def fixed(number, width):
        return format(number, f"0{width}b")[::-1]

    def varying(number, width):
        more = number >> (width - 1)
        return fixed(number & ((1 << (width - 1)) - 1), width - 1) + ("1" + varying(more, width) if more else "0")

    def aligned(bits):
        return bits + "0" * (-len(bits) % 32)

    def block(before, kind, entries):
        body = ""
        for code, operands in entries:
            if isinstance(code, str):
                body = block(body, int(code), operands)
            else:
                body += "11" + "".join(varying(number, 6) for number in (code, len(operands), *operands))
        body = aligned(body + "00")
        return aligned(before + "10" + varying(kind, 8) + varying(2, 4)) + fixed(len(body) // 32, 32) + body

    void, integer, meta, function = 0, 1, 2, 7
    types = [
        (2, []),
        (7, [32]),
        (16, []),
        *((8, [integer, space]) for space in (1, 2, 3)),
        (21, [0, void, 3, 4, 5]),
        (8, [6, 0]),
    ]
    words = sorted({item for argument in ARGUMENTS for item in argument if isinstance(item, str)})
    nodes = [(1, word.encode()) for word in words]
    nodes += [
        (8, [n for item in argument for n in ((meta, words.index(item)) if item in words else (integer, item + 1))])
        for argument in ARGUMENTS
    ]
    nodes += [
        (8, [n for i in range(3) for n in (meta, len(words) + i)]),
        (8, [function, 0, void, 0, meta, len(words) + 3]),
    ]
    bits = block(
        "",
        8,
        [
            (1, [1]),
            ("17", types),
            (8, [function]),
            ("11", [(4, [2 * n]) for n in range(5)]),
            ("15", [*nodes, (4, b"air.kernel"), (10, [len(nodes) - 1])]),
        ],
    )
    return b"BC\xc0\xde" + int(bits[::-1], 2).to_bytes(len(bits) // 8, "little")


@pytest.mark.parametrize(
    "bitcode, sized", [(current_bitcode, True), (llvm_35_bitcode, False)], ids=["macOS 12", "macOS 10.11"]
)
def test_a_metal_library_whose_metadata_has_no_address_spaces(project, bitcode, sized):
    project.write("k.metallib", metallib({"first": bitcode(project), "second": bitcode(project)}, sized))
    project.run("kiln", "pack", "-o", "k.kiln", "k.metallib")
    kernels = inspect(project / "k.kiln")[0]["kernels"]
    assert {kernel["name"]: [param["size"] for param in kernel["params"]] for kernel in kernels} == {
        "first": [8, 4],
        "second": [8, 4],
    }


@pytest.mark.parametrize("size, status", [(0, 1), (16, 0)], ids=["dynamic", "static"])
def test_rocm_60_gets_no_code_object_that_is_told_its_dynamic_lds_size(project, size, status):
    definition = f"addrspace(3) global [{size} x i32] undef" if size else "external addrspace(3) global [0 x i32]"
    project.write(
        "k.ll",
        f'target triple = "amdgcn-amd-amdhsa"\n@s = {definition}\n'
        "define amdgpu_kernel void @k(i32 %v) { store volatile i32 %v, ptr addrspace(3) @s\n ret void }\n",
    )
    project.run(
        need("clang-19"),
        "--target=amdgcn-amd-amdhsa",
        "-mcpu=gfx1100",
        "-nogpulib",
        "-mcode-object-version=5",
        "k.ll",
        "-o",
        "k.hsaco",
    )
    project.run("kiln", "pack", "-o", "k.kiln", "k.hsaco")
    project.run("kiln", "select", "k.kiln", "gfx1100", "--driver", "6.1")
    assert ("ROCm 6.1" in project.run("kiln", "select", "k.kiln", "gfx1100", "--driver", "6.0", status=status)) == bool(
        status
    )
