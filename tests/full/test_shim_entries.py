"""The shim's entry points, against the vendors' headers and libraries, on both processors and an old glibc."""

import re

import pytest

import cross
from harness import ROOT, TOOLS, cuda_root, cuda_tool, need, run
from shim_programs import SOURCES, Runtime, shrink
from stub_programs import flags, needed, real_hip

SHIM = ROOT / "runtime/addons/shim"
ENTRIES = (SHIM / "entries.def").read_text()
RENAMED = set(re.findall(r"^KILN_\w+\(\w+, (\w+)", ENTRIES, re.M))
LAUNCHES = set(re.findall(r"^KILN_LAUNCH\(\w+, (\w+)", ENTRIES, re.M))
PASSED = set(re.findall(r'^"(\w+)",', (SHIM / "passed.def").read_text(), re.M))
PER_THREAD = ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM", "-DHIP_API_PER_THREAD_DEFAULT_STREAM"]

# A `const void *` with one of these names is data. With any other name, it is a kernel or a variable.
DATA = {"src", "srcHost", "ptr", "devPtr", "dev_ptr", "code", "image", "fatbin", "arg", "value"}
STRUCTS = r"\b(?:cuda|hip)(KernelNodeParams|GraphNodeParams|LaunchParams)\s*\*"
# These write the struct, or take a texture, whose module is registered at start.
NO_SLEEPING_MODULE = r"GetParams$|^hipGetTextureReference$"


def runtime_with(headers):
    runtime = Runtime(headers.split(".")[0])
    if "." in headers:
        newer = need(*TOOLS.glob("cudart13.2/targets/*/include"), TOOLS / "cudart13.2/targets")
        runtime.host_flags = ["-isystem", newer, *runtime.host_flags]
    runtime.header = "cuda_runtime_api.h" if runtime.vendor == "cuda" else "hip/hip_runtime_api.h"
    return runtime


def prototypes(runtime, *options):
    """Each function's result and parameters."""
    text = run("cc", "-E", "-P", "-w", *runtime.host_flags, *options, "-include", runtime.header, "-x", "c", "/dev/null")
    found = re.findall(rf"(Error_t|char\s*\*)\s*({runtime.vendor}[A-Z]\w+)\s*\(([^;{{]*)\)\s*;", text)
    return {name: [" ".join(word.split()) for word in parameters.split(",")] for _, name, parameters in found}


def symbol_argument(parameter):
    """The C expression that puts `kernel` in this parameter, or None if it takes no kernel or variable."""
    if found := re.fullmatch(r"const void ?\* ?(\w+)", parameter):
        return None if found[1] in DATA else "kernel"
    if found := re.search(STRUCTS, parameter):
        struct = re.sub(r"const |\*.*", "", parameter)
        return {"KernelNodeParams": f"&({struct}){{.func = kernel}}",
                "GraphNodeParams": f"&({struct}){{.type = KERNEL_NODE, .kernel.func = kernel}}",
                "LaunchParams": f"({struct}[]){{{{.func = &number}}, {{.func = kernel}}}}"}[found[1]]
    return None


def symbol_takers(runtime, *options):
    return {name: parameters for name, parameters in prototypes(runtime, *options).items()
            if any(map(symbol_argument, parameters)) and not re.search(NO_SLEEPING_MODULE, name)}


def call_and_callee(name, parameters):
    """A call whose other arguments are all different, and a function that prints them."""
    arguments, printed = [], []
    for place, parameter in enumerate(parameters):
        kind, variable = re.fullmatch(r"(.*?)(\w+)", parameter).groups()
        if symbol_argument(parameter):
            arguments.append(symbol_argument(parameter))
        elif "dim3" in kind:
            arguments.append(f"(dim3){{1, 2, {place + 10}}}")
            printed.append(f"{variable}.z")
        else:
            is_count = "LaunchParams" in parameters[0] and place == 1
            arguments.append(f"({kind}){2 if is_count else place + 10}")
            printed.append(variable)
    prints = "".join(f'dprintf(1, " %d", (int)(long){word});' for word in printed)
    return (f"{name}({', '.join(arguments)});",
            f'int callee_{name}({", ".join(parameters)}) __asm__("{name}");\n'
            f'int callee_{name}({", ".join(parameters)}) {{ dprintf(1, "{name}"); {prints} dprintf(1, "\\n"); return 0; }}\n')


class Caller:
    """A program that makes the call that its argument numbers, and a runtime in which each only prints."""

    def __init__(self, project, headers, cc=("cc",)):
        self.project, self.runtime, self.cc = project, runtime_with(headers), [*cc, "-w"]
        runtime = self.runtime
        takers = {**symbol_takers(runtime), **symbol_takers(runtime, *PER_THREAD)}
        self.names = sorted(takers)
        calls, callees = zip(*(call_and_callee(name, takers[name]) for name in self.names))
        start = f"#include <{runtime.header}>\n#include <stdio.h>\n#define KERNEL_NODE {runtime.vendor}GraphNodeTypeKernel\n"
        declared = prototypes(runtime)
        project.write("callees.c", start + "".join(callees))
        project.write("call.c", start + "".join(f"int {name}({', '.join(takers[name])});\n" for name in takers if name not in declared)
                      + "void call(int number, void *kernel) {\n"
                      + "".join(f"if (number == {number}) {call}\n" for number, call in enumerate(calls)) + "}\n")
        project.write("probe.cu", 'extern "C" __global__ void probe() {}')
        if runtime.vendor == "cuda":
            project.run(cuda_tool("nvcc"), "-fatbin", "--no-compress", "-gencode=arch=compute_86,code=sm_86", "probe.cu", "-o", "probe.bin")
        else:
            project.run(need("hipcc"), "--genco", "--offload-arch=gfx90a", "-include", "hip/hip_runtime.h", "probe.cu", "-o", "probe.bin")
        project.run(*self.cc, "-fPIC", *runtime.host_flags, "-c", "callees.c", "call.c", '-DFATBIN="probe.bin"', SOURCES / "by_hand.c")
        self.double = runtime.double(project, "callees.o", runtime.double_object(project, cc=self.cc), "-Wl,-z,muldefs", cc=self.cc)

    def link(self, output, *options):
        self.project.run(*self.cc, "by_hand.o", "call.o", self.double, f"-Wl,-rpath,{self.project.path}", *options, "-o", output)
        return self.project / output

    def link_all_static(self, *options):
        """With a static cudart the shim calls each function, where it otherwise jumps to it."""
        self.project.run(*self.cc, "by_hand.o", "call.o", "callees.o", f"{self.runtime.name}-double.o", "-Wl,-z,muldefs", *options,
                         "-o", "whole")
        return self.project / "whole"

    def check(self, program, runner=run, names=None):
        devices = {"DOUBLE_DEVICES": "sm_86" if self.runtime.vendor == "cuda" else "gfx90a:xnack-"}
        shrunk = shrink(program)
        assert runner(shrunk, -1, env=devices) == ""
        for name in names or self.names:
            registered, called = runner(program, self.names.index(name), env=devices).splitlines()
            assert called.split()[0] == name
            assert runner(shrunk, self.names.index(name), env=devices).splitlines() == ["double: started", registered, called]


HEADERS = ["cuda12", "cuda13", "cuda13.2", "hip5", "hip7"]


def test_the_table_has_just_the_functions_that_take_a_kernel_or_a_variable():
    takers = {name for headers in HEADERS for options in ([], PER_THREAD) for name in symbol_takers(runtime_with(headers), *options)}
    assert takers | {"__cudaGetKernel", "__cudaLaunchKernel", "__cudaLaunchKernel_ptsz"} == LAUNCHES


def test_every_function_of_the_vendors_libraries_is_known():
    libraries = [*(need(*folder.glob("lib*/libcudart.so.1?"), folder / "libcudart.so") for folder in (cuda_root(), TOOLS / "cuda12")),
                 need(*TOOLS.glob("cudart13.2/targets/*/lib/libcudart.so.13"), TOOLS / "cudart13.2/targets"),
                 *map(real_hip, (5, 6, 7))]
    exported = set(re.findall(r" T ((?:__)?(?:cuda|hip)[A-Z]\w+)", run("nm", "-D", "--defined-only", *libraries)))
    assert exported - RENAMED - PASSED == set() and RENAMED - exported == set() and RENAMED & PASSED == set()
    assert not [name for name in PASSED if re.match(r"__\w*[rR]egister", name)]


@pytest.mark.parametrize("headers", HEADERS)
def test_each_entry_point_wakes_its_module_and_passes_its_arguments_on(project, headers):
    caller = Caller(project, headers)
    caller.check(caller.link("shared"))
    caller.check(caller.link("static", *flags("kiln-shrink")))
    if headers == "cuda13":
        caller.check(caller.link_all_static(*flags("kiln-shrink")))


def test_the_shared_shim_needs_only_the_c_library_and_exports_only_its_versions_names(prefix):
    (shim,) = prefix.glob(f"lib/kiln/{run('uname', '-m').strip()}/*.so")
    version = re.fullmatch(r"libkiln-shim-(.*)\.so", shim.name)[1]
    assert needed(shim) == {"libc.so.6"} and "GLIBC" not in run("readelf", "-V", shim)
    assert set(run("nm", "-D", "--defined-only", "-j", shim).split()) == {f"kiln{version}_{name}" for name in RENAMED}
    assert re.search(r"GNU_STACK.* RW ", run("readelf", "-lW", shim))


def test_the_shared_shim_runs_under_glibc_2_17(project):
    root = need(TOOLS / "glibc2.17/x86_64-conda-linux-gnu/sysroot")
    multiarch = run("cc", "-print-multiarch").strip()  # for the kernel's headers
    caller = Caller(project, "cuda13", cc=["cc", f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/lib64",
                                           "-idirafter", "/usr/include", "-idirafter", f"/usr/include/{multiarch}"])
    program = caller.link("old", f"-Wl,-rpath-link,{root}/lib64,--dynamic-linker,{root}/lib64/ld-linux-x86-64.so.2")

    def under_old_glibc(*command, env):
        return run(*command, env={**env, "LD_LIBRARY_PATH": root / "lib64"})
    caller.check(program, under_old_glibc, ["cudaLaunchKernel"])


def test_aarch64(project, tmp_path):
    need(TOOLS / "aarch64-linux-zstd/lib/aarch64-linux-gnu/libzstd.a")
    with cross.installed("aarch64-linux", tmp_path / "kiln") as platform:
        caller = Caller(project, "cuda13", cc=platform.cc)
        static = run("pkg-config", "--libs", "kiln-shrink", env={"PKG_CONFIG_PATH": platform.lib / "pkgconfig"}).split()
        some = ["cudaLaunchKernel", "cudaGraphAddNode", "cudaGraphAddMemcpyNodeFromSymbol"]
        caller.check(caller.link("shared"), cross.qemu, some)
        caller.check(caller.link_all_static(*static), cross.qemu, some)
