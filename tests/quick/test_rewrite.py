"""`kiln rewrite`, proved by the bytes that change and by the ELF bindings after assembly."""

import pytest

from harness import TESTS, bindings, cuda_tool, inspect, need, run

KERNEL = "_ZN2ns6kernelIfEEvPT_"
STAMP = "00112233445566778899aabbccddeeff"


def sample(language):
    return (TESTS / f"data/sample.{language}").read_bytes()


def rewrite(project, language, text, *options, status=0):
    project.write(f"in.{language}", text)
    output = project.run("kiln", "rewrite", f"in.{language}", "-o", f"out.{language}", *options, status=status)
    return output if status else (project / f"out.{language}").read_bytes()


def assemble(project, language, *ptxas_flags):
    if language == "ptx":
        project.run(cuda_tool("ptxas"), "-arch=sm_80", *ptxas_flags, "out.ptx", "-o", "image")
    else:
        project.run(need("clang-19"), "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-O1", "out.ll", "-o", "image")
    return bindings(project / "image")


@pytest.mark.parametrize("language", ["ptx", "ll"])
@pytest.mark.parametrize("saved", [bytes, lambda t: t.replace(b"\n", b"\r\n"), lambda t: b"\xef\xbb\xbf" + t.strip(), lambda t: t + b"\0"],
                         ids=["plain", "crlf", "bom", "nul"])
def test_only_the_chosen_word_changes(project, language, saved):
    before, after = {"ptx": (b"\n.global .align 4 .u32 plain", b"\n.visible .global .align 4 .u32 plain"),
                     "ll": (b"@plain = internal ", b"@plain = protected ")}[language]
    text = sample(language)
    assert rewrite(project, language, saved(text)) == saved(text)
    assert rewrite(project, language, saved(text), "--export", "plain") == saved(text.replace(before, after))


@pytest.mark.parametrize("language, options, visible, local", [
    ("ptx", "--export state", ["state", "spread", KERNEL], ["plain", "local_kernel"]),
    ("ptx", "--export state --export second --export helper --export ns::p* --export-kernels",
     ["second", "_Z6helperi", "_ZN2ns7pointerE", "local_kernel"], ["first", "third"]),
    ("ptx", "--export * --hide *_one --hide ns::kernel<float> --hide spr?ad",
     ["first", "third", "state"], ["weak_one", "common_one", KERNEL, "spread"]),
    ("ll", "--export state", ["state", "spread", KERNEL], ["plain", "local_kernel"]),
    ("ll", "--export state --export quoted* --export escaped --export helper(int) --export text --export other_name --export-kernels",
     ["name", "escaped", "_Z6helperi", "text", "other_name", "local_kernel", "local_kernel.kd"], ["plain"]),
    ("ll", "--hide * --export state --export _ZN2ns6k*", ["state", KERNEL], ["spread", "common_one", "_Z6helperi"]),
])
def test_bindings_after_assembly(project, language, options, visible, local):
    rewrite(project, language, sample(language), *options.split())
    found = assemble(project, language, "-c")  # a whole program has no functions, only kernels' copies
    assert {name: found.get(name) in ("GLOBAL", "WEAK") for name in visible + local} == {name: name in visible for name in visible + local}


@pytest.mark.parametrize("string", [rb'"a \" .global .u32 x; {"', rb'"C:\folder\"', b'"/* //"'])
def test_ptx_strings_end_where_they_should(project, string):
    text = b".version 8.0\n.file 1 " + string + b"\n%s.global .u32 x;\n"
    assert rewrite(project, "ptx", text % b"", "--export", "x") == text % b".visible "


def test_an_exported_variable_can_be_linked_against(project):
    project.write("user.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.extern .global .u32 plain;\n"
                              ".visible .entry user() { st.global.u32 [plain], 1; ret; }")
    project.run(cuda_tool("ptxas"), "-c", "-arch=sm_80", "user.ptx", "-o", "user.cubin")
    for options, status in (([], "fail"), (["--export", "plain"], 0)):
        rewrite(project, "ptx", sample("ptx"), "--export", "state", *options)
        project.run(cuda_tool("ptxas"), "-c", "-arch=sm_80", "out.ptx", "-o", "owner.cubin")
        project.run(cuda_tool("nvlink"), "-arch=sm_80", "user.cubin", "owner.cubin", "-o", "linked.cubin", status=status)


@pytest.mark.parametrize("language", ["ptx", "ll"])
def test_the_stamp_replaces_an_earlier_one_and_reaches_the_image(project, language):
    first = rewrite(project, language, sample(language), "--export", "state", "--stamp", "f" * 32)
    assert rewrite(project, language, first, "--stamp", STAMP).count(b"__kiln_fingerprint") == 1
    assert assemble(project, language)["__kiln_fingerprint"] == "GLOBAL"
    project.run("kiln", "pack", "-o", "p.kiln", "image")
    assert inspect(project / "p.kiln")[0]["images"][0]["fingerprint"] == STAMP


@pytest.mark.parametrize("language, option, glob, words", [
    ("ptx", "--export", "in_a_*", "matches no symbol"),
    ("ll", "--export", "in_a_*", "matches no symbol"),
    ("ptx", "--export", "dynamic", "dynamic shared memory"),
    ("ll", "--export", "dynamic", "shared memory"),
    ("ptx", "--export", "vprintf", "without a body"),
    ("ll", "--export", "llvm.*", "cannot change"),
    ("ptx", "--hide", "state", "defined elsewhere"),
])
def test_a_pattern_that_changes_nothing_is_an_error(project, language, option, glob, words):
    project.write(f"out.{language}", "kept")
    output = rewrite(project, language, sample(language), "--export", "plain", option, glob, status=1)
    assert f"in.{language}" in output and glob in output and words in output
    assert (project / f"out.{language}").read_text() == "kept"


@pytest.mark.parametrize("text, words", [
    (sample("ptx")[:-8], "bracket is never closed"),
    (b".version 8.0\n/* open", "in.ptx:2:1: this comment is never closed"),
    (b".version 8.0\n.global .u32 x", "expected ';'"),
    (b"define void @f() {\n ret void", "in.ptx:1:18"),
    (sample("ptx").decode().encode("utf-16"), "UTF-16"),
    ("@x\u00a0= global i32 0".encode(), "in.ptx:1:3: a character outside ASCII"),
    (b"BC\xc0\xde", "bitcode"),
    (b"", "neither PTX"),
    (b"__global__ void k() {}", "neither PTX"),
], ids=range(9))
def test_bad_input_is_refused_with_its_place(project, text, words):
    assert words in rewrite(project, "ptx", text, status=1) and not (project / "out.ptx").exists()
