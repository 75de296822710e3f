"""`<name>.linkable`: examples/rust, and the header that bindgen reads."""

import re
import shlex

from harness import NO_DRIVERS, STRICT, TESTS, Project, kiln_flags, need


def test_the_cargo_example_follows_its_kernels(tmp_path):
    project = Project(tmp_path / "a project").example("rust")

    def cargo_run(**options):
        return project.run(need("cargo"), "run", "--quiet", "--offline", env={**NO_DRIVERS, "TARGETS": "sm_90 host"}, **options)

    assert cargo_run() == "[12.0, 14.0, 16.0]\n"
    source = (project / "saxpy.cu").read_text()
    project.write("saxpy.cu", source.replace("+=", "-="))
    assert cargo_run() == "[8.0, 6.0, 4.0]\n"
    project.write("saxpy.cu", source.replace("int n, float a", "float a, int n"))
    assert "compiled for interface" in cargo_run(status=1)


def test_bindgen_reads_the_header(project):
    project.library({TESTS / "programs/kernels/signatures.cu": None}, "host", "demo.linkable := 1").make()
    for compiler in (["gcc", "-std=c11", "-Wmissing-prototypes", "build/embed/demo_ffi.c"], ["g++", "-x", "c++", "build/embed/demo_ffi.h"]):
        project.run(*compiler, *STRICT, "-Wno-psabi", "-fsyntax-only", kiln_flags()[0])
    # Debian's bindgen cannot read an unnamed union through a libclang from 16 on.
    libclang = {"LIBCLANG_PATH": need("/usr/lib/llvm-15/lib/libclang-15.so.1"), "CLANG_PATH": need("clang-15")}
    project.run(need("bindgen"), "build/embed/demo_ffi.h", "--allowlist-function", "(demo|kiln)_.*", "--allowlist-var", "(demo|DEMO)_.*",
                "--no-layout-tests", "-o", "bindings.rs", "--", kiln_flags()[0], env=libclang)
    project.write("main.rs", """#![allow(warnings)]
        include!("bindings.rs");
        fn main() { unsafe {
            let (mut device, mut out, extra) = (std::ptr::null_mut(), [0.0; 3], 100);
            let one = kiln_dim3 { x: 1, y: 1, z: 1 };
            let launch = kiln_launch_config { grid: one, block: one, ..std::mem::zeroed() };
            let recipe = demo_Recipe { range: demo_Range { first: 1, step: 0.5 }, weights: [[0; 3], [0, 0, 4]], extra: &extra };
            let pair = demo_outer_inner_Pair_short { first: 5, second: 2 };
            assert_eq!(demo_kiln_check_interface(DEMO_KILN_INTERFACE.as_ptr().cast()), 0);
            assert_eq!(demo_kiln_device_open(&mut device), 0);
            assert_eq!(demo_by_value(device, &launch, &mut out[0], recipe, demo_Rounding_ROUND_DOWN), 0);
            assert_eq!(demo_outer_inner_nested(device, &launch, &mut out[1], demo_outer_inner_Mode_Doubled, pair), 0);
            assert_eq!(demo_scaled_int_m2(device, &launch, &mut out[2], 4), 0);
            println!("{:?}", out);
        } }""")
    libraries = shlex.join(["build/embed/libdemo_ffi.a", "build/embed/libdemo.a", *kiln_flags()[1:], "-lc"])
    project.run(need("rustc"), "main.rs", "-C", f"link-args={libraries}")
    assert project.run("./main", env=NO_DRIVERS) == "[102.0, 6.0, -8.0]\n"


def test_a_shared_library_exports_the_launchers(project):
    project.library({"k.cu": "__global__ void k(int *out) {}"}, "host", "demo.linkable := 1").make()
    project.run("cc", "-shared", "-Wl,-z,defs,--whole-archive", "build/embed/libdemo_ffi.a", "-Wl,--no-whole-archive",
                "build/embed/libdemo.a", *kiln_flags(), "-o", "libdemo.so")
    assert {"demo_k", "demo_check", "demo_kiln_device_open"} <= set(re.findall(r" T (\w+)", project.run("nm", "-D", "libdemo.so")))
