"""Past each limit of docs/guarantees.md there is a quick refusal, and names stay text.

The bounds on memory and time only tell a refusal from a runaway; `make bench` has the figures.
"""

import json
import os
import struct
from html.parser import HTMLParser

import pytest

from forged import IMAGES, KERNELS, TABLES_AT, Forged
from harness import STRICT, TESTS, inspect, kiln_flags, need
from vendor_files import compressed_bundle

HEAD = ".version 8.0\n.target sm_80\n.address_size 64\n"
GOLDEN = TESTS / "data/format-1.kiln"


def bounded(project, command, status=1, megabytes=200):
    return project.run("sh", "-c", f"ulimit -v {megabytes << 10}; {command}".replace("kiln ", "timeout 60 kiln ", 1), status=status)


def packed(project, text, **options):
    project.write("k.ptx", HEAD + text)
    return bounded(project, "kiln pack --compress none -o p.kiln k.ptx", **options)


@pytest.mark.parametrize("command", ["verify big", "inspect big", "pack -o p.kiln big", "rewrite big -o out"])
@pytest.mark.parametrize("size, words", [(65 << 30, "big: kiln reads files of up to 64 GiB"), (3 << 30, "big: out of memory")], ids=["limit", "memory"])
def test_a_huge_file(project, command, size, words):
    os.truncate(project.write("big", ""), size)
    assert words in bounded(project, f"kiln {command}")


def test_input_that_never_ends(project):
    assert "no devices" in bounded(project, "kiln verify /dev/zero")
    assert "/dev/stdin: out of memory" in bounded(project, "yes | kiln verify /dev/stdin")


@pytest.mark.parametrize("claim, words", [
    (lambda pack: pack.put(16, "<Q", 1 << 62), "is truncated"),
    (lambda pack: pack.put(TABLES_AT + 8 * KERNELS + 4, "<I", 0xFFFFFFFF), "header is malformed"),
    (lambda pack: pack.put(pack.table(IMAGES) + 12, "<I", 1 << 31), "index is malformed"),
    (lambda pack: pack.put(pack.table(IMAGES) + 8, "<I", 0xFFFFFFFF), "index is malformed"),
    (lambda pack: pack.put(pack.table(KERNELS) + 4, "<II", 0, 2), "index is malformed"),
], ids=["pack", "kernels", "decoded", "stored", "shared-sites"])
def test_a_small_pack_that_claims_a_huge_size(project, claim, words):
    assert Forged(GOLDEN).sealed() == GOLDEN.read_bytes()
    project.write("p.kiln", claim(Forged(GOLDEN)).sealed())
    for command in ("verify p.kiln", "inspect p.kiln", "extract p.kiln -o out"):
        assert words in bounded(project, f"kiln {command}")


def elf(sections, count=None):
    """A cubin's header, and sections given as (type, link, contents). The first holds all names."""
    table, body = [bytes(64)], b""
    for kind, link, contents in sections:
        table.append(struct.pack("<IIQQQQIIQQ", 0, kind, 0, 0, 64 + len(body), len(contents), link, 0, 1, 0))
        body += contents
    if count:
        table[0] = struct.pack("<32xQ24x", count)
    return struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 2, 190, 1, 0, 0, 64 + len(body), 80, 64, 0, 0, 64,
                       0 if count else len(table), 1) + body + b"".join(table)


@pytest.mark.parametrize("contents, words", [
    (lambda: elf([(3, 0, b"\0")], count=1 << 60), "section table"),
    (lambda: elf([(3, 0, b"\0" + b"x" * 2_000_000 + b"\0"), (2, 1, struct.pack("<IBBHQQ", 1, 1, 0, 1, 0, 0) * 200_000)]), "symbol table"),
    (lambda: b"\x50\xed\x55\xba" + struct.pack("<HHQ", 1, 16, 1 << 60), "fatbin is truncated"),
    (lambda: b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 1 << 60), "bundle is truncated"),
    (lambda: compressed_bundle(3, 1, b"", b"tiny")[:16] + struct.pack("<Q", 1 << 33) + bytes(12), "claims 8589934592 bytes"),
    (lambda: b"!<arch>\n" + b"a.o/".ljust(48) + b"9999999999`\n", "archive is truncated"),
    (lambda: (HEAD + ".entry k(.param .b8 p[4096][4096][4096]) {}").encode(), "up to 16 MiB"),
], ids=["sections", "names", "fatbin", "bundle", "compressed", "archive", "parameter"])
def test_a_small_image_that_claims_a_huge_size(project, contents, words):
    project.write("k.bin", contents())
    assert words in bounded(project, "kiln pack -o p.kiln k.bin")


def test_the_number_of_kernels(project):
    text = "".join(f".entry k{n}(){{}}" for n in range((1 << 20) + 1))
    assert "k.ptx: it has 1048577 kernels, and a library holds up to 1,048,576" in packed(project, text, megabytes=1000)


def test_the_number_of_parameters(project):
    kernel = lambda count: f".entry k({','.join(['.param .u8 p'] * count)}) {{}}"
    assert "kernel 'k' has 32765 parameters" in packed(project, kernel(32765))
    packed(project, kernel(32764), status=0)
    assert len(inspect(project / "p.kiln")[0]["kernels"][0]["params"]) == 32764


def test_the_length_of_a_name(project):
    assert "longer than 65,535 bytes" in packed(project, f".entry {'k' * 65536}() {{}}")
    packed(project, f".entry {'k' * 65535}() {{}}", status=0)
    assert inspect(project / "p.kiln")[0]["kernels"][0]["name"] == "k" * 65535


def test_one_name_many_times(project):
    assert "more than 64 of its symbols are named 'k'" in packed(project, ".entry k() {}\n" * 100_000)


def test_a_short_symbol_that_stands_for_terabytes(project):
    """Each parameter is a pair of the one before it."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    earlier = [f"S{digits[n // 36].strip('0')}{digits[n % 36]}_" for n in range(45)]
    packed(project, f".entry _Z1k1PIiiE{''.join(f'S_I{e}{e}E' for e in earlier)}() {{}}", status=0)
    name = inspect(project / "p.kiln")[0]["kernels"][0]["name"]
    assert name.startswith("k<") and len(name) < 20


@pytest.mark.parametrize("name, head", [("k.ptx", HEAD + ".entry k()"), ("k.ll", "define void @k()")])
def test_brackets_nest_to_any_depth(project, name, head):
    text = project.write(name, head + "{" * 2_000_000 + "}" * 2_000_000).read_bytes()
    bounded(project, f"kiln rewrite {name} -o out", status=0)
    assert (project / "out").read_bytes() == text
    project.write(name, text[:-1])
    assert "never closed" in bounded(project, f"kiln rewrite {name} -o out")


def test_types_nest_deeper_than_the_header_spells_them(project):
    project.library({"k.cu": f"__global__ void k(int {'*' * 600}p) {{}}"}, "host").make()
    assert "    void " + "*" * 512 + "p)" in (project / "build/embed/demo.h").read_text()


def test_a_split_module_has_at_most_1024_parts(project):
    project.library({"k.ptx": HEAD + "".join(f"// .globl k{n}\n.entry k{n}() {{ ret; }}\n" for n in range(3000))},
                    "compute_80", "demo.split := 1\ndemo.compress := none").make()
    pack = project.pack()
    assert (len(pack["kernels"]), len(pack["images"])) == (3000, 1000) and max(image["bytes"] for image in pack["images"]) < 400


ODD_NAMES = [b"../../escaped", b"/../../escaped", b"..", b"", b"a\\..\\b", b'*/ "\'\n#error x', b"</script><i x='", b"\xff\xc3\x1b[2J"]


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.found |= {tag, *(name for name, _ in attributes)}


@pytest.mark.parametrize("name", ODD_NAMES, ids=range(len(ODD_NAMES)))
def test_names_from_a_pack_stay_text_and_stay_in_the_folder(project, name):
    usual = [f"{what}_xxxxxxxxxxxx" for what in ("library", "module", "kernel", "abi")]
    project.write(f"{usual[1]}.ptx", f"{HEAD}.entry {usual[2]}() {{}}")
    project.run("kiln", "pack", "-o", "usual.kiln", "--name", usual[0], "--abi", usual[3], f"{usual[1]}.ptx")
    pack = Forged(project / "usual.kiln")
    for old in usual[1:]:
        pack.rename(old.encode(), name)
    project.write("named.kiln", pack.sealed())
    project.write("p.kiln", pack.rename(usual[0].encode(), name).sealed())
    refusal = project.run("kiln", "split", "p.kiln", "-o", "deep/split", status=1)
    assert "cannot name a library" in refusal and "\x1b" not in refusal + project.run("kiln", "inspect", "p.kiln")
    for command, path in (("extract", "p.kiln"), ("export", "named.kiln"), ("split", "named.kiln")):
        before = set(project.path.parent.rglob("*"))
        project.run("kiln", command, path, "-o", f"deep/{command}")
        added = [path for path in set(project.path.parent.rglob("*")) - before if path.is_file()]
        assert [path.parent for path in added] == [project / "deep" / command]
    found = json.loads(project.run("kiln", "inspect", "--json", "p.kiln"))["packs"][0]
    assert {found["name"], found["abi"], found["images"][0]["module"], found["kernels"][0]["name"]} == {name.decode(errors="replace")}
    pages = [Tags(project.run("kiln", "inspect", "--html", path)).found for path in ("p.kiln", "usual.kiln")]
    assert pages[0] <= pages[1] and "table" in pages[0]


def test_extract_replaces_a_link_and_does_not_follow_it(project):
    kept = project.write("kept", "kept")
    (project / "out").mkdir()
    (project / "out/fill.sm_80.cubin").symlink_to(kept)
    project.run("kiln", "extract", GOLDEN, "-o", "out")
    assert kept.read_text() == "kept" and (project / "out/fill.sm_80.cubin").read_bytes().startswith(b"\x7fELF")


def test_names_stay_text_in_the_header(project):
    spelled = ["".join(f"\\{byte:02X}" for byte in name) for name in (b'*/ "x"\n#error y', b"a??/\nb\\", b"%s%n$`", b"1 \xff")]
    project.write("k.ll", 'target triple = "amdgcn-amd-amdhsa"\n' + "".join(f'define amdgpu_kernel void @"{name}"() {{ ret void }}\n' for name in spelled))
    project.run(need("clang-19"), "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "k.ll", "-o", "k.hsaco")
    project.library({"k.hsaco": None}, "gfx90a", 'demo.abi := */ "x').make()
    assert (project / "build/embed/demo.h").read_text().count("kiln_library_launch(") == len(spelled)
    for language in ("c", "c++"):
        project.run("cc", "-x", language, "-trigraphs", "-fsyntax-only", *STRICT, kiln_flags()[0], "build/embed/demo.h")
