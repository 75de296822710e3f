#!/usr/bin/python3
"""A double of `xcrun -sdk macosx metal` and `metallib`. It compiles no code: it reads kernels'
signatures, and has LLVM's own assembler write them as the metadata that Apple's compiler would.

    LLVM_AS  the assembler    XCRUN_VERSION  the version to report    XCRUN_LOG  a file for command lines
"""

import hashlib
import os
import pickle
import re
import struct
import subprocess
import sys

SCALARS = {"bool": 1, "char": 1, "uchar": 1, "short": 2, "ushort": 2, "half": 2, "int": 4, "uint": 4, "float": 4, "long": 8, "ulong": 8}
SPACES = {"device": 1, "constant": 2, "threadgroup": 3}
KINDS = {"vertex": 0, "fragment": 1, "kernel": 2}
# Such nodes come before and among the kernel's, and shift their numbers.
DEBUG_INFORMATION = """!llvm.dbg.cu = !{!1000}
!llvm.module.flags = !{!1003}
!1003 = !{i32 2, !"Debug Info Version", i32 3}
!1000 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "k", directory: ""), globals: !{!1001})
!1001 = !DIGlobalVariableExpression(var: !1002, expr: !DIExpression())
!1002 = distinct !DIGlobalVariable(name: "body", scope: !1000, type: !DIBasicType(name: "int"), isDefinition: true)
"""


def spell(member):
    if isinstance(member, int):
        return f"i32 {member}"
    return member if member.startswith(("!", "ptr @")) else f'!"{member}"'


def tag(name, contents):
    return name + struct.pack("<H", len(contents)) + contents


class Module:
    def __init__(self, structs):
        self.structs, self.nodes = structs, []

    def node(self, *members):
        self.nodes.append(", ".join(map(spell, members)))
        return f"!{len(self.nodes) - 1}"

    def layout(self, name):
        """The size, the alignment, and the members that name the fields."""
        if name not in self.structs:
            packed, scalar, lanes = re.fullmatch(r"(packed_)?([a-z]+)([234]?)", name).groups()
            count = int(lanes or 1)
            size = SCALARS[scalar] * (4 if count == 3 and not packed else count)
            return size, SCALARS[scalar] if packed else size, []
        end, widest, fields = 0, 1, []
        for kind, field, length in re.findall(r"(\w+) (\w+)(?:\[(\d+)\])?;", self.structs[name]):
            size, align, inner = self.layout(kind)
            end += -end % align
            fields += [*inner, end, size, int(length or 0), kind, field]
            end, widest = end + size * int(length or 1), max(widest, align)
        return end + -end % widest, widest, ["air.struct_type_info", self.node(*fields)]

    def argument(self, position, text):
        declaration, name, attribute, slot = re.fullmatch(r"\s*(.*?)(\w+)\s*\[\[(\w+)(?:\((\d+)\))?\]\]\s*", text, re.S).groups()
        words = [word for word in re.findall(r"\w+", declaration) if word != "const"]
        if slot is None:
            return self.node(position, f"air.{attribute}", "air.arg_type_name", words[0], "air.arg_name", name)
        place = ["air.location_index", int(slot), 1]
        if words[0] not in SPACES:
            kind = words[0] if attribute == "buffer" else attribute
            return self.node(position, f"air.{kind}", *place, "air.arg_type_name", words[0], "air.arg_name", name)
        size, align, fields = self.layout(words[1])
        return self.node(position, "air.buffer", *(["air.buffer_size", size] if "&" in declaration else []), *place,
                         "air.read" if "const" in declaration else "air.read_write", "air.address_space", SPACES[words[0]], *fields,
                         "air.arg_type_size", size, "air.arg_type_align_size", align, "air.arg_type_name", words[1], "air.arg_name", name)

    def bitcode(self, kind, name, parameters, body):
        arguments = [self.argument(*pair) for pair in enumerate(filter(str.strip, re.split(r",(?![^<]*>)", parameters)))]
        entry = self.node(f"ptr @{name}", self.node(), self.node(*arguments))
        digest = int(hashlib.sha256("".join(body.split()).encode()).hexdigest()[:15], 16)
        text = [f'target triple = "air64-apple-macosx13.0.0"\n@body = constant [2 x i64] [i64 {digest}, i64 -1], !dbg !1001',
                DEBUG_INFORMATION, f"define void @{name}() {{ ret void }}\n!air.{kind} = !{{{entry}}}",
                *(f"!{number} = !{{{members}}}" for number, members in enumerate(self.nodes))]
        return subprocess.run([os.environ["LLVM_AS"], "-o", "-"], input="\n".join(text).encode(), stdout=subprocess.PIPE, check=True).stdout


def metal(arguments, output):
    if any(word.startswith("-std=c++") for word in arguments):
        sys.exit("error: invalid value in '-std='")
    kept = [word for word in arguments if word != "-c" and not word.startswith("-std=")]
    done = subprocess.run(["cc", "-E", "-P", "-x", "c", *kept], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(1)
    structs = dict(re.findall(r"struct (\w+) \{(.*?)\};", done.stdout, re.S))
    found = re.findall(r"(kernel|vertex|fragment) \w+ (\w+)\((.*?)\)\s*\{(.*?)\}", done.stdout, re.S)
    pickle.dump([(KINDS[parts[0]], parts[1], Module(structs).bitcode(*parts)) for parts in found], output)


def metallib(arguments, output):
    with open(arguments[0], "rb") as air:
        functions = pickle.load(air)
    entries = code = b""
    for kind, name, bitcode in functions:
        tags = (tag(b"NAME", name.encode() + b"\0") + tag(b"TYPE", bytes([kind])) + tag(b"HASH", hashlib.sha256(bitcode).digest())
                + tag(b"MDSZ", struct.pack("<Q", len(bitcode))) + tag(b"OFFT", struct.pack("<3Q", 0, 0, len(code))) + b"ENDT")
        entries, code = entries + struct.pack("<I", 4 + len(tags)) + tags, code + bitcode
    start = 88 + 4 + len(entries)
    output.write(b"MTLB" + struct.pack("<3H2B2H9QI", 0x8001, 2, 7, 0, 0x81, 13, 0, start + len(code), 88, len(entries),
                                       start, 0, start, 0, start, len(code), len(functions)) + entries + code)


def main():
    assert sys.argv[1:3] == ["-sdk", "macosx"]
    tool, *arguments = sys.argv[3:]
    if arguments == ["--version"]:
        return print(f"Apple metal version {os.environ.get('XCRUN_VERSION', '32023.404')}\nTarget: air64-apple-darwin")
    with open(os.environ.get("XCRUN_LOG", os.devnull), "a") as log:
        print(tool, *arguments, file=log)
    assert arguments[-2] == "-o"
    with open(arguments[-1], "wb") as output:
        {"metal": metal, "metallib": metallib}[tool](arguments[:-2], output)


main()
