"""The drop-in stubs, against the vendors' real libraries and against libraries written here."""

import re
import shutil
from pathlib import Path

import pytest

from harness import ROOT, TOOLS, bindings, cuda_root, need, run
from stub_programs import SOURCES, cuda_user, flags, needed, nvrtc_library, real_hip

HIP = "-D__HIP_PLATFORM_AMD__"
# API: its package, the variable that names its library, its witness, and its statuses for no library and an old one.
APIS = {
    "cuda": ("kiln-cuda", "KILN_CUDA_LIBRARY", "cuInit", 100, 801),
    "nvrtc": ("kiln-nvrtc", "KILN_NVRTC_LIBRARY", "nvrtcCreateProgram", 11, 11),
    "hip": ("kiln-hip", "KILN_HIP_LIBRARY", "hipGetDeviceCount", 100, 801),
    "hiprtc": ("kiln-hiprtc", "KILN_HIPRTC_LIBRARY", "hiprtcCreateProgram", 11, 11),
    "hsa": ("kiln-hip", "KILN_HSA_LIBRARY", "hsa_init", 0x100B, 0x1000),
}
NOTHING = {api[1]: "/absent/library.so" for api in APIS.values()}
OWN_ANSWERS = re.compile(r"(?<!Drv)GetError(Name|String)|hsa_status_string|hsa_init|hipApiName|hipGetCmdName|"
                         r"hipKernelNameRef|hipGetStreamDeviceId|hipCreateChannelDesc|__hipRegisterFatBinary")


def names(api):
    return (ROOT / f"runtime/addons/stubs/{api}.names").read_text().split()


def library(project, path, answers, *options):
    """A library whose functions each return a number."""
    source = project.write(f"{path}.c", "".join(f"int {name}(void) {{ return {n}; }}\n" for name, n in answers.items()))
    project.run("cc", "-shared", "-fPIC", source, *options, "-o", path)
    return project / path


def caller(project, package, functions, steps="", *options):
    """Builds a program that takes `steps`, and prints what each function returns for arguments of 0."""
    project.write("caller.c", "#include <dlfcn.h>\n#include <stdio.h>\n"
                  + "".join(f"int {name}(long, long, long, long, long);\n" for name in functions)
                  + f"int main(void) {{ {steps}\n"
                  + "".join(f'printf("%d\\n", {name}(0, 0, 0, 0, 0));\n' for name in functions) + "}\n")
    project.run("cc", "caller.c", *flags(package), *options, "-o", "caller")
    return lambda **env: list(map(int, project.run("./caller", env=env).split()))


def opens(*paths):
    return "".join(f'if (!dlopen("{path}", RTLD_NOW | RTLD_LOCAL)) return 9;' for path in paths)


@pytest.mark.parametrize("api", APIS)
def test_every_name_reaches_its_namesake_or_gives_the_apis_own_error(project, api):
    package, variable, witness, absent, too_old = APIS[api]
    functions = [name for name in names(api) if name == witness or not OWN_ANSWERS.search(name)]
    call = caller(project, package, functions)
    whole = library(project, "whole.so", {name: 5000 + i for i, name in enumerate(functions)})
    old = library(project, "old.so", {witness: 7})
    assert call(**{variable: whole}) == list(range(5000, 5000 + len(functions)))
    assert call(**{variable: old}) == [7 if name == witness else too_old for name in functions]
    assert call(**NOTHING) == [0x1008 if name == "hsa_init" else absent for name in functions]


def test_a_versioned_name_never_falls_back_on_another_version(project):
    old = library(project, "old.so", {"cuInit": 0, "cuMemAlloc": 1, "cuLaunchKernel": 2, "cuMemcpyHtoD_v2": 3})
    call = caller(project, "kiln-cuda", ["cuMemAlloc_v2", "cuLaunchKernel_ptsz", "cuMemcpyHtoD_v2_ptds", "cuMemAlloc"])
    assert call(KILN_CUDA_LIBRARY=old) == [801, 801, 801, 1]


@pytest.mark.parametrize("api, header, options, pattern", [
    ("cuda", "cuda.h", [], r"^CUresult (cu\w+)"),
    ("cuda", "cuda.h", ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"], r"^CUresult (cu\w+)"),
    ("nvrtc", "nvrtc.h", [], r"\b(nvrtc[A-Z]\w+)\("),
    ("hip", "hip/hip_runtime_api.h", [HIP], r"^hipError_t (hip\w+) ?\("),
    ("hiprtc", "hip/hiprtc.h", [HIP], r"\b(hiprtc[A-Z]\w+)\("),
    ("hsa", "hsa/hsa.h", [], r"\b(hsa_\w+(?<!_t))\("),
])
def test_the_tables_hold_every_function_of_the_installed_headers(api, header, options, pattern):
    folder = cuda_root() / "include" if api in ("cuda", "nvrtc") else Path("/usr/include")
    declared = set(re.findall(pattern, run("cc", "-E", "-P", f"-I{folder}", *options, need(folder / header)), re.M))
    assert len(declared) > 5 and declared - set(names(api)) == set()


def rocm7_headers(*headers):
    include = need(TOOLS / "rocm7/include")
    return run("cc", "-E", "-P", HIP, "-isystem", include, f"-I{include}/hsa", *(f"-include{header}" for header in headers), "-xc", "/dev/null")


def test_the_tables_hold_every_function_that_rocm_7_declares_and_exports():
    folder = real_hip(7).parent
    exported = set(re.findall(r" T (\w+)", run("nm", "-D", "--defined-only", *folder.glob("lib*64.so"), folder / "libhiprtc.so")))
    for api, pattern, headers in (("hip", r"hip[A-Z]\w+", ["hip/hip_runtime_api.h"]), ("hiprtc", r"hiprtc\w+", ["hip/hiprtc.h"]),
                                  ("hsa", r"hsa_\w+", ["hsa/hsa.h", "hsa/hsa_ext_amd.h", "hsa/hsa_ext_image.h"])):
        declared = set(re.findall(rf"\b({pattern}) ?\(", rocm7_headers(*headers))) & exported
        assert len(declared) > 10 and declared - set(names(api)) == set()


def test_each_hip_7_function_that_returns_no_status_has_an_answer_of_its_own():
    found = re.findall(r"^(?!hipError_t|typedef|static|extern)\w[\w *]*[ *](hip[A-Z]\w+) ?\(", rocm7_headers("hip/hip_runtime_api.h"), re.M)
    assert "hipGetErrorName" in found and [name for name in found if not OWN_ANSWERS.search(name)] == []


def test_a_program_for_rocm_7_starts_without_rocm(project):
    project.run("cc", "-std=c11", HIP, "-isystem", need(TOOLS / "rocm7/include"), SOURCES / "hip_user.c", *flags("kiln-hip"), "-o", "app")
    assert "count 0 hipErrorNoDevice: libamdhip64 is not available" in project.run("./app", env=NOTHING)


def test_learning_adds_only_what_a_table_lacks(project):
    shutil.copytree(ROOT / "runtime/addons/stubs", project / "stubs")
    assert project.run("stubs/learn.sh", "hip", *map(real_hip, (5, 6, 7))) == ""
    newer = library(project, "newer.so", {"cuInit": 0, "cuAardvark_v2": 0, "private": 0})
    assert project.run("stubs/learn.sh", "cuda", newer) == "cuAardvark_v2\n"
    assert (project / "stubs/cuda.names").read_text().split() == sorted([*names("cuda"), "cuAardvark_v2"])
    assert "no function of that API" in project.run("stubs/learn.sh", "hsa", newer, status=1)


@pytest.mark.parametrize("machine", ["native", "aarch64"])
def test_arguments_and_errno_survive_racing_first_calls(project, machine):
    cc, emulator, stubs = "cc", [], flags("kiln-cuda")
    if machine == "aarch64":
        cc, emulator = need("aarch64-linux-gnu-gcc"), [need("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu"]
        stubs = [project / "arm/lib/libkiln-cuda.a"]
        run("make", "-C", ROOT, f"CC={cc}", f"BUILD={project / 'arm'}", *stubs)
    project.run(cc, "-shared", "-fPIC", "-DVENDOR", SOURCES / "arguments.c", "-o", "vendor.so")
    project.run(cc, SOURCES / "arguments.c", *stubs, "-pthread", "-o", "app")
    output = project.run(*emulator, "./app", env={"KILN_CUDA_LIBRARY": project / "vendor.so"})
    assert output == "1987654321 9123456789 0\n" * 16


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_shared_library_exports_no_stub_and_keeps_only_those_it_calls(project, linker):
    need(f"ld.{linker}")
    project.write("user.c", "int cuInit(int); int start(void) { return cuInit(0); }")
    project.run("cc", "-shared", "-fPIC", f"-fuse-ld={linker}", "-Wl,--gc-sections,-z,defs,-z,text", "user.c",
                *flags("kiln-cuda"), "-o", "user.so")
    symbols = bindings(project / "user.so")
    assert symbols["cuInit"] == "LOCAL" and "cuMemFree_v2" not in symbols
    assert "kiln" not in project.run("nm", "-D", "user.so")
    assert re.search(r"GNU_STACK.* RW ", project.run("readelf", "-lW", "user.so"))


@pytest.mark.parametrize("api, copy, other", [
    ("hip", "libamdhip64.so", "libamdhip64.so.7"),
    ("hip", "libamdhip64-1a2b3c4d.so", "libamdhip64.so.7"),
    ("cuda", "libcuda.so.580.1", "libcuda.so.1"),
    ("nvrtc", "libnvrtc-672ee683.so.11.2", "libnvrtc.so.13"),
    ("hiprtc", "libhiprtc.so", "libhiprtc.so.7"),
    ("hsa", "libhsa-runtime64.so", "libhsa-runtime64.so.1"),
])
def test_a_copy_that_the_process_holds_comes_first(project, api, copy, other):
    package, _, witness, *_ = APIS[api]
    lookalike = library(project, f"torch/{other.split('.')[0]}-builtins.so", {"unrelated": 0})
    held = library(project, f"torch/{copy}", {witness: 1})
    path = library(project, f"system/{other}", {witness: 2}).parent
    assert caller(project, package, [witness], opens(lookalike))(LD_LIBRARY_PATH=path) == [2]
    assert caller(project, package, [witness], opens(lookalike, held))(LD_LIBRARY_PATH=path) == [1]


def test_a_copy_is_known_by_its_soname_too(project):
    held = library(project, "renamed.so", {"hipGetDeviceCount": 1}, "-Wl,-soname,libamdhip64.so.6")
    path = library(project, "system/libamdhip64.so.7", {"hipGetDeviceCount": 2}).parent
    assert caller(project, "kiln-hip", ["hipGetDeviceCount"], opens(held))(LD_LIBRARY_PATH=path) == [1]


def test_a_library_that_was_absent_is_used_once_it_is_there(project):
    late = library(project, "late.so", {"cuInit": 1})
    steps = f'printf("%d\\n", cuInit(0, 0, 0, 0, 0)); rename("{late}", "there.so");'
    assert caller(project, "kiln-cuda", ["cuInit"], steps)(KILN_CUDA_LIBRARY=project / "there.so") == [100, 1]


def test_stubs_never_resolve_to_stubs(project):
    impostor = library(project, "first/libamdhip64.so.7", {}, "-Wl,-u,hipGetDeviceCount", *flags("kiln-hip"))
    assert "hipGetDeviceCount" in bindings(impostor)
    real = library(project, "second/libamdhip64.so.6", {"hipGetDeviceCount": 1})
    call = caller(project, "kiln-hip", ["hipGetDeviceCount"], opens(impostor), "-rdynamic")
    assert call(LD_LIBRARY_PATH=f"{impostor.parent}:{real.parent}") == [1]
    assert call(KILN_HIP_LIBRARY=impostor) == call(KILN_HIP_LIBRARY=project / "caller") == [100]


def test_hiprtc_comes_from_the_same_installation_as_hip(project):
    hip = library(project, "rocm/libamdhip64.so.6", {"hipGetDeviceCount": 0})
    library(project, "rocm/libhiprtc.so.6", {"hiprtcCreateProgram": 1})
    path = library(project, "system/libhiprtc.so.7", {"hiprtcCreateProgram": 2}).parent
    assert caller(project, "kiln-hiprtc", ["hiprtcCreateProgram"], opens(hip))(LD_LIBRARY_PATH=path) == [1]
    call = caller(project, "kiln-hiprtc", ["hiprtcCreateProgram"])
    assert [call(LD_LIBRARY_PATH=path, KILN_HIP_LIBRARY=file) for file in ("", hip, "/absent")] == [[2], [1], [11]]


@pytest.fixture(scope="module")
def hip_user(module_project):
    need("/usr/include/hip/hiprtc.h"), need("/usr/include/hsa/hsa.h")
    module_project.run("cc", "-std=c11", HIP, SOURCES / "hip_user.c", *flags("kiln-hip", "kiln-hiprtc"), "-o", "hip_user")
    assert needed(module_project / "hip_user") <= {"libc.so.6", "libdl.so.2"}
    return module_project / "hip_user"


def test_a_hip_program_starts_without_rocm(hip_user, tmp_path):
    output = run(hip_user, env=NOTHING)
    assert output.startswith("hsa_init 0x1008\nhsa_shut_down 0x100b\ncount 0 hipErrorNoDevice: libamdhip64 is not "
                             "available: tried /absent/library.so (not found); install it, or set KILN_HIP_LIBRARY")
    assert "load 100\nR0600 100\n" in output
    assert ": 11: libhiprtc is not available" in run(hip_user, tmp_path / "code", env=NOTHING, status=3)


@pytest.mark.parametrize("version", [5, 6])
def test_real_hip_runtimes_answer_as_when_linked_directly(hip_user, project, version):
    runtime = real_hip(version)
    project.write("r0600.c", "int hipGetDevicePropertiesR0600(void) { return 801; }" if version == 5 else "")
    project.run("cc", HIP, SOURCES / "hip_user.c", "r0600.c", runtime, runtime.parent / "libhsa-runtime64.so.1",
                f"-Wl,-rpath,{runtime.parent}", "-o", "direct")
    direct, stubbed = project.run("./direct"), run(hip_user, env={"KILN_HIP_LIBRARY": runtime})
    answers = re.compile(r"^(?:hsa_|count|load|R0600).*", re.M)
    assert answers.findall(stubbed) == answers.findall(direct) != []
    folders = set(re.findall(r"(/\S+)/lib(?:amdhip64|hsa-runtime64)", stubbed))
    assert folders == {str(runtime.resolve().parent)}


@pytest.mark.parametrize("version", [5, 6])
def test_a_real_hiprtc_compile(hip_user, tmp_path, version):
    run(hip_user, tmp_path / "twice.hsaco", env={"KILN_HIP_LIBRARY": real_hip(version)})
    assert "gfx90a" in run("readelf", "-h", tmp_path / "twice.hsaco")
    assert bindings(tmp_path / "twice.hsaco")["twice"] == "GLOBAL"


def test_a_program_with_chevrons_starts_without_rocm(project):
    project.write("app.hip", """#include <hip/hip_runtime.h>
#include <cstdio>
__global__ void nothing() {}
int main() {
    nothing<<<1, 1>>>();
    std::printf("%s %d\\n", hipGetErrorName(hipGetLastError()), hipCreateChannelDesc<float2>().y);
}""")
    project.run(need("hipcc"), "--offload-arch=gfx90a", "-fPIC", "-c", "app.hip")
    project.run("c++", "app.o", *flags("kiln-hip"), "-o", "app")
    assert project.run("./app", env=NOTHING) == "hipErrorNoDevice 32\n"


@pytest.mark.parametrize("options", [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]])
def test_a_cuda_program_compiles_with_the_real_nvrtc_and_finds_no_driver(project, options):
    program = cuda_user(project, *options)
    assert needed(program) <= {"libc.so.6", "libdl.so.2"}
    assert ": 11: libnvrtc is not available" in run(program, env=NOTHING, status=3)
    output = run(program, env={**NOTHING, "KILN_NVRTC_LIBRARY": nvrtc_library()}, status=3)
    assert ".entry twice" in output and "cuInit(0): 100: libcuda is not available" in output


def test_stand_ins_fill_what_programs_read_unchecked(project):
    project.write("app.c", """#include <cuda.h>
#include <stdio.h>
int main(void) {
    const char *name, *other;
    void *address = &name;
    int count = -1, version = -1;
    CUdriverProcAddressQueryResult why = CU_GET_PROC_ADDRESS_SUCCESS;
    cuGetErrorName(cuGetProcAddress("cuInit", &address, 12000, 0, &why), &name);
    cuGetErrorName(CUDA_ERROR_ASSERT, &other);
    cuDeviceGetCount(&count);
    cuDriverGetVersion(&version);
    printf("%s, %s, %d %d %d %d", name, other, !address, why == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND, count, version);
}""")
    project.run("cc", "-isystem", cuda_root() / "include", "app.c", *flags("kiln-cuda"), "-o", "app")
    assert project.run("./app", env=NOTHING) == "CUDA_ERROR_NO_DEVICE, unrecognized error code, 1 1 0 0"


@pytest.mark.parametrize("setting, words", [
    ("STUBS=1", "enabled:  stubs kiln-cuda kiln-nvrtc kiln-hip kiln-hiprtc"),
    ("STUBS=0", "left out: stubs (STUBS=0)"),
    ("stubs_machine=riscv64-linux-gnu", "left out: stubs (they are written for Linux on x86-64 and aarch64"),
])
def test_the_build_says_what_it_enabled(tmp_path, setting, words):
    plan = run("make", "-n", "-C", ROOT, f"BUILD={tmp_path}", setting)
    assert words in plan and ("libkiln-cuda.a" in plan) == ("enabled" in words)
