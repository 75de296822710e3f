"""Binaries and wheels to shrink, made without nvcc, and the double of cudart that they run on."""

import base64
import csv
import hashlib
import io
import random
import re
import struct
import zipfile

from harness import TESTS, cuda_root, run

SOURCES = TESTS / "programs/shrink"
PTX, CUBIN, LTO_IR = 1, 2, 8
SUFFIXES = {"": 0, "a": 0x100000, "f": 0x200000}
TARGETS = ("sm_80", "sm_86", "sm_90a", "compute_80")
WHEEL = "ext-1.0-py3-none-linux_x86_64.whl"


def entry(target, payload, kind=None, options=b"", size=None):
    prefix, number, suffix = re.fullmatch(r"([a-z]+)_(\d+)(\w?)", target).groups()
    kind = kind or (PTX if prefix == "compute" else CUBIN)
    payload += b"\0" * (kind == PTX)
    payload += bytes(-len(payload) % 8)
    more = struct.pack("<II", 72, len(options)) + options + bytes(8 - len(options) % 8) if options else b""
    return (
        struct.pack(
            "<HHIQIIHHIIIQQQ",
            kind,
            0x101,
            64 + len(more),
            size or len(payload),
            0,
            64 if options else 0,
            0,
            8,
            int(number),
            0,
            0,
            0x11 | SUFFIXES[suffix],
            0,
            0,
        )
        + more
        + payload
    )


def fatbin(entries, size=None):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, size or sum(map(len, entries))) + b"".join(entries)


def images(number, targets=TARGETS, size=100_000):
    """Bytes that the double takes for an image of the kernel `put`, and that compress well."""
    blocks = {target: random.Random(f"{number} {target}").randbytes(500).hex().encode() for target in targets}
    return {target: (b"put " + block * (size // 1000))[:size] for target, block in blocks.items()}


def module_fatbin(number, targets=TARGETS):
    return fatbin(
        [
            entry(target, image, options=b"-O1" * target.startswith("compute"))
            for target, image in images(number, targets).items()
        ]
    )


class Builder:
    """Builds in a project's folder, with one compiler."""

    def __init__(self, project, cc="cc"):
        self.project, self.cc = project, cc
        self.runtime = project / "runtime/libcudart.so.13"
        project.write("runtime/versions", "libcudart.so.13 { global: *; };")
        project.run(
            cc,
            "-D_GNU_SOURCE",
            "-fPIC",
            "-isystem",
            cuda_root() / "include",
            "-c",
            TESTS / "doubles/cudart.c",
            "-o",
            "runtime/cudart.o",
        )
        project.run(
            cc,
            "-shared",
            "runtime/cudart.o",
            "-o",
            self.runtime,
            "-Wl,-soname,libcudart.so.13,--version-script,runtime/versions,-Bsymbolic",
        )

    def objects(self, *flags, second=(), fatbins=None):
        """`second` is more flags for module 1."""
        for number, contents in enumerate(fatbins or [module_fatbin(0), module_fatbin(1)]):
            self.project.write(f"{number}.fatbin", contents)
            self.project.run(
                self.cc,
                "-O1",
                *flags,
                *(second if number else ()),
                f"-DNUMBER={number}",
                f'-DFATBIN="{number}.fatbin"',
                "-c",
                SOURCES / "module.c",
                "-o",
                f"{number}.o",
            )
        self.project.run(self.cc, *flags, "-c", SOURCES / "main.c", "-o", "main.o")
        return ["main.o", "0.o", "1.o"]

    def link(self, output, *inputs):
        (self.project / output).parent.mkdir(parents=True, exist_ok=True)
        self.project.run(self.cc, *inputs, self.runtime, "-o", output)
        return self.project / output

    def program(self, output, *flags, **options):
        return self.link(output, *self.objects(*flags, **options), *flags)

    def library(self, output, *flags, **options):
        return self.program(output, "-fPIC", "-shared", "-DLIBRARY", *flags, **options)

    def environment(self, devices="sm_86"):
        return {"DOUBLE_DEVICES": devices, "LD_LIBRARY_PATH": self.runtime.parent}

    def host(self):
        """A program that loads the library that it is given, and uses its modules."""
        if not (self.project / "host").exists():
            self.project.write(
                "host.c",
                """#include <dlfcn.h>\n#include <stdio.h>
int main(int count, char **words) { void *library = dlopen(words[1], RTLD_NOW);
    return library ? ((int (*)(void))dlsym(library, "use_modules"))() : puts(dlerror()); }""",
            )
            self.project.run(self.cc, "host.c", "-o", "host")
        return self.project / "host"

    def transcript(self, path, devices="sm_86", runner=run):
        """What it launches, from which bytes. This must be the same after shrinking."""
        command = [self.host(), path] if ".so" in path.name else [path]
        return [
            line
            for line in runner(*command, env=self.environment(devices)).splitlines()
            if not line.startswith("double:")
        ]


def shrink(path, *options, folder="out", **more):
    """Returns the output, and what the command said."""
    said = run("kiln", "shrink", path, "-o", f"{path.parent / folder}/", *options, **more)
    return path.parent / folder / path.name, said


def record_row(name, contents):
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return [name, f"sha256={digest}", str(len(contents))]


def wheel(path, files, newline="\n"):
    files = {
        **files,
        "ext-1.0.dist-info/METADATA": b"Metadata-Version: 2.1\nName: ext\nVersion: 1.0\n",
        "ext-1.0.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n",
    }
    record = io.StringIO()
    csv.writer(record, lineterminator=newline).writerows(
        [*(record_row(*file) for file in files.items()), ["ext-1.0.dist-info/RECORD", "", ""]]
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in {**files, "ext-1.0.dist-info/RECORD": record.getvalue().encode()}.items():
            member = zipfile.ZipInfo(name, (2024, 5, 6, 7, 8, 10))
            member.external_attr = (0o100755 if contents.startswith(b"\x7fELF") else 0o100644) << 16
            archive.writestr(member, contents, zipfile.ZIP_DEFLATED)
    return path


def read_wheel(path):
    """Its files, once its RECORD has been found to list exactly those."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
        assert len(set(archive.namelist())) == len(archive.namelist())
    (record,) = [name for name in files if name.endswith(".dist-info/RECORD")]
    rows = list(csv.reader(io.StringIO(files.pop(record).decode())))
    assert sorted(rows) == sorted([*(record_row(*file) for file in files.items()), [record, "", ""]])
    return files
