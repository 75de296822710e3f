"""The generated header, the archive, and the checks between them."""

import re
import shutil

import pytest

from harness import NO_DRIVERS, STRICT, TESTS, cuda_root, fill, inspect, kiln_flags, need, run

PAIR = "struct P {{ {} }};\n__global__ void k({}) {{ {} }}\n".format
BASE = ("int a; float b;", "P p, float *x, float *y", "*x = p.b;")
CALL = "int x = 0; OK(demo_k(device, &one, &x)); EXPECT(x == 1);"


@pytest.fixture(scope="module")
def rich(module_project):
    module_project.write("odd.cu", """struct Node { Node *next; const volatile int *const *deep; float (*rows)[4]; };
        struct Virtual { virtual __device__ int f(); int x; };
        struct Hidden;
        class Private { int secret; public: char c; };
        enum Big : unsigned long long { Top = ~0ULL };
        __global__ void odd(Node n, Virtual *v, Hidden *h, Private p, Big b, __int128 wide, void (*f)(int), int restrict,
                            int, int kiln_dev, int device) {}
        __global__ void Node_() {}
        __global__ void kiln_pack() {}
        extern "C" __global__ void a_b() {}
        namespace a { __global__ void b() {} }""")
    module_project.library({TESTS / "programs/kernels/signatures.cu": None, "odd.cu": None}, "sm_90 gfx90a host").make()
    return module_project


@pytest.mark.parametrize("compiler", ["gcc -x c -std=c11", "g++ -x c++ -std=c++17", "clang-19 -x c -std=c11", "clang++-19 -x c++ -std=c++17"])
def test_the_header_is_clean(rich, compiler):
    name, *language = compiler.split()
    rich.write("use.c", '#include "demo.h"\n#include "demo.h"\nint main(void) { return demo_check() != KILN_OK; }\n')
    rich.run(need(name), *language, *STRICT, "-Wconversion", "-Wshadow", "-Wno-psabi", "-Ibuild/embed", "use.c",
             "-x", "none", "build/embed/libdemo.a", *kiln_flags(), "-o", "use")
    assert run(rich / "use") == ""


def test_launchers_have_the_real_types_and_names(rich):
    header = re.sub(r"\s+", " ", (rich / "build/embed/demo.h").read_text())
    assert "double *out, char c, bool b, unsigned short s, long long l, float f, size_t z, int8_t i)" in header
    assert "demo_Node *next; const volatile int *const *deep; float (*rows)[4];" in header
    assert "int restrict_, int arg8, int kiln_dev_, int device)" in header
    assert "struct demo_Flags { DEMO_KILN_ALIGNAS(4) unsigned char bytes[4]; };" in header
    for launcher, kernel in [("a_b", "a_b"), ("a_b_kernel", "a::b"), ("kiln_pack_kernel", "kiln_pack")]:
        assert f"/* {kernel} */ static inline kiln_status demo_{launcher}(" in header


@pytest.mark.parametrize("fields, complaint", [
    ("short first; double step;", None),
    ("double step; short first;", "the offset of demo_Range.first"),
    ("short first; double step; int more;", "the size of demo_Range"),
    ("_Alignas(16) short first; double step;", "the alignment of demo_Recipe"),
])
def test_the_programs_own_type_is_held_to_the_devices_layout(rich, fields, complaint):
    rich.write("own.c", f'struct mine {{ {fields} }};\n#define DEMO_KILN_TYPE_Range struct mine\n#include "demo.h"\n')
    output = rich.run("cc", "-fsyntax-only", "-Ibuild/embed", *kiln_flags()[:1], "own.c", status=1 if complaint else 0)
    assert (complaint or "") in output


def test_cudas_own_types_are_used_where_the_program_has_them(rich):
    rich.write("own.cpp", """#include <cuda_fp16.h>
        #include "demo.h"
        kiln_status f(float4 v, __half h, const int2 *p) { return demo_vectors(0, 0, 0, v, h, p); }""")
    assert rich.run("c++", "-fsyntax-only", "-Wno-psabi", "-Ibuild/embed", *kiln_flags()[:1], "-isystem", cuda_root() / "include", "own.cpp") == ""


@pytest.mark.parametrize("target", ["sm_80", "gfx90a", "host"])
def test_a_namespaced_type_from_a_shared_header_is_used_in_cxx(project, target):
    project.write("p.h", "// P\n#if !defined(P_H)\n#define P_H\nstruct P { char c; };\nnamespace a { namespace b {\n"
                         "class Q { int hidden; public: int x; };\nstruct P { int v; };\n} }\n#endif\n")
    project.library({"k.cu": '#include "p.h"\n__global__ void k(a::b::P p, ::P *o, a::b::Q q) {}'}, target).make()
    project.write("app.cpp", '#include "p.h"\n#include "demo.h"\nint main() { P o; return !demo_k(0, 0, a::b::P{1}, &o, a::b::Q()); }')
    run(project.link("app.cpp", compiler="c++"))


def test_a_kernel_of_one_architecture_alone_gets_its_types(project):
    project.library({"k.cu": fill("all") + "#if __CUDA_ARCH__ >= 900\n__global__ void new_only(short width) {}\n#endif"}, "sm_80 sm_90").make()
    assert "short width)" in (project / "build/embed/demo.h").read_text()
    assert project.run("kiln", "select", "build/embed/demo.kiln", "sm_80") == "k sm_80\n"


def test_a_cub_type_in_a_signature_gives_one_launcher(project):
    project.library({"k.cu": "#include <cub/util_type.cuh>\n__global__ void k(cub::KeyValuePair<int, float> pair) {}"}, "sm_80 sm_90").make()
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    symbols = {re.search(rb"_Z1k\w+", path.read_bytes())[0] for path in (project / "out").iterdir()}
    kernels = [kernel for kernel in project.pack()["kernels"] if kernel["name"].startswith("k")]
    assert len(symbols) == 2 and [(kernel["name"], kernel["targets"]) for kernel in kernels] == [("k", ["sm_80", "sm_90"])]
    assert re.search(r"demo_k\([^)]*KeyValuePair_int_float pair\)", (project / "build/embed/demo.h").read_text())


@pytest.mark.parametrize("source, words", [
    (PAIR("\n#ifdef KILN_HOST\nint a, b;\n#else\nint b, a;\n#endif\n", "P p", ""), "disagree on the offset of P::"),
    (PAIR("\n#ifdef KILN_HOST\nint a;\n#else\nint a[2];\n#endif\n", "P p", ""), "two layouts"),
], ids=["order", "size"])
def test_targets_that_disagree_on_a_layout_stop_the_build(project, source, words):
    assert words in project.library({"k.cu": source}, "sm_80 host").make(status=2)


def test_parameters_beyond_the_limit_name_it(project):
    output = project.library({"k.cu": PAIR("char c[32765];", "P p", "")}, "sm_80").make(status=2)
    assert "32764" in output


def test_the_interface_covers_names_types_fields_abi_and_config(project):
    def interface(parts, *settings):
        project.library({"k.cu": PAIR(*parts)}, "host").make("kernels", *settings)
        return project.pack()["interface"]

    base = interface(BASE)
    assert interface((*BASE[:2], "*y = p.a;")) == base
    others = [interface((BASE[0], "P p, float *y, float *x", BASE[2])), interface((BASE[0], "P p, float *x, int *y", BASE[2])),
              interface(("float b; int a;", *BASE[1:])), interface(BASE, "demo.abi=2"), interface(BASE, "demo.config=N=1")]
    assert len({base, *others}) == 6


@pytest.fixture
def stale(project):
    """app.o is compiled against a header that the archive has since outgrown."""
    project.library({"k.cu": fill("k")}, "host").make()
    project.program(CALL)
    project.run("cc", "-c", "-O2", "-ffunction-sections", "-Ibuild/embed", f"-I{TESTS}/programs", *kiln_flags()[:1], "app.c")
    project.old = project.pack()["interface"]
    shutil.copytree(project / "build/embed", project / "old")
    project.write("k.cu", fill("k") + fill("added"))
    project.make()
    return project


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_stale_header_fails_the_link(stale, linker):
    need(f"ld.{linker}")
    output = stale.run("cc", f"-fuse-ld={linker}", "-Wl,--gc-sections", "app.o", "build/embed/libdemo.a", *kiln_flags(), status=1)
    assert f"demo_header_expects_interface_{stale.old}" in output
    assert linker == "lld" or f"demo_archive_has_interface_{stale.pack()['interface']}" in output


@pytest.mark.parametrize("holder", ["demo.kiln", "libdemo.so"])
def test_a_stale_pack_file_or_shared_library_fails_at_startup(stale, holder):
    for folder in ("old", "build/embed"):
        stale.run("cc", "-shared", "-Wl,-z,defs,--whole-archive", f"{folder}/libdemo.a", "-Wl,--no-whole-archive", "-o", f"{folder}/libdemo.so")
    stale.write("app.c", f"""#define DEMO_KILN_NO_ARCHIVE
        #include "demo.h"
        #include "expect.h"
        int main(void) {{
            kiln_pack *old, *new;
            kiln_device *device;
            kiln_launch_config one = shape(1, 1);
            FAILS(KILN_ERROR_NOT_FOUND, "attach", demo_check());
            FAILS(KILN_ERROR_IO, "absent: No such file", kiln_pack_open("absent", &old));
            FAILS(KILN_ERROR_DAMAGED, "not a kiln pack", kiln_pack_open("app.c", &old));
            OK(kiln_pack_open("old/{holder}", &old));
            OK(kiln_pack_open_named("build/embed/{holder}", "demo", &new));
            FAILS(KILN_ERROR_MISMATCH, "library 'demo'", demo_kiln_attach(old));
            puts(kiln_last_error());
            OK(demo_kiln_attach(new));
            OK(demo_check());
            OK(kiln_device_open(NULL, &device));
            {CALL}
            demo_kiln_unload();
            kiln_pack_close(old);
            kiln_pack_close(new);
        }}""")
    output = stale.run(stale.link("app.c", libraries=()), env=NO_DRIVERS)
    assert stale.old in output and stale.pack()["interface"] in output


@pytest.mark.parametrize("command", [
    "gcc -fuse-ld=bfd -Wl,--gc-sections", "gcc -fuse-ld=lld -Wl,--gc-sections", "gcc -flto -O2", "gcc -no-pie -fno-pie",
    "clang-19 -flto=thin -O2 -fuse-ld=lld", "g++ -x c++ -flto -O2",
])
def test_the_archive_links_and_survives_stripping(project, command):
    compiler, *flags = command.split()
    project.library({"k.cu": fill("k")}, "host").make()
    project.program(CALL)
    project.write("second.c", '#include "demo.h"\nint second(void) { return demo_check(); }\n')
    project.link(*flags, "app.c", "second.c", "-x", "none", "-s", "-Wl,--fatal-warnings", compiler=need(compiler))
    run(project / "app")
    assert re.search(r"GNU_STACK.* RW ", project.run("readelf", "-lW", "app"))
    assert inspect(project / "app") == [project.pack()]


def test_two_shared_libraries_with_their_own_kiln_coexist(project):
    for name, value in (("one", 1), ("two", 2)):
        project.library({"k.cu": fill("k", value)}, "host").make()
        project.write("lib.c", f"""#include "demo.h"
            int {name}(void) {{
                kiln_device *device;
                kiln_launch_config config = {{{{1, 1, 1}}, {{1, 1, 1}}, 0, NULL, NULL, 0}};
                int x = 0;
                return demo_check() || kiln_device_open(NULL, &device) || demo_k(device, &config, &x) ? -1 : x;
            }}""")
        library = project.link("lib.c", "-shared", "-fPIC", "-Wl,-z,defs,-z,text", output=f"lib{name}.so")
        assert re.findall(r" [TDBRV] (\w+)", run("nm", "-D", library)) == [name]
    project.write("app.c", "int one(void), two(void);\nint main(void) { return one() * 10 + two(); }")
    project.run("cc", "app.c", "./libone.so", "./libtwo.so")
    project.run("./a.out", status=12, env=NO_DRIVERS)


def test_the_shared_loader_serves_too(project, prefix):
    project.library({"k.cu": fill("k")}, "host").make()
    project.program(f"OK(kiln_device_open(NULL, &device)); {CALL}")
    project.run("cc", "-Ibuild/embed", f"-I{TESTS}/programs", f"-I{prefix}/include", "app.c", "build/embed/libdemo.a", f"-L{prefix}/lib", "-lkiln")
    assert "libkiln.so.0" in project.run("readelf", "-d", "a.out")
    project.run("./a.out", env={**NO_DRIVERS, "LD_LIBRARY_PATH": prefix / "lib"})


def test_a_pack_beyond_2_gib_links_and_runs(project):
    if shutil.disk_usage(project.path).free < 30 << 30:
        pytest.skip("needs 30 GiB of free disk")
    for name in "ab":
        project.write(f"{name}.ptx", f".version 8.0\n.target sm_80\n.address_size 64\n.entry {name}() {{ ret; }}\n//" + "x" * (1100 << 20))
    project.library({"a.ptx": None, "b.ptx": None, "k.cu": fill("k")}, "compute_80 host", "demo.compress := none").make()
    try:
        program = project.program("static int x; OK(demo_k(device, &one, &x)); EXPECT(x == 1);")
        assert program.stat().st_size > 1 << 31 and run(program) == ""
        assert "a compute_80" in run("kiln", "select", program, "sm_90")
    finally:
        run("rm", "-rf", project.path)
