"""Relocatable device code, device libraries, and the hooks around a module's life."""

import shutil

import pytest

from harness import NO_DRIVERS, Project, bindings, cuda_tool, need, run

CALLER = """
extern __device__ int shared_count;
__device__ int helper(int);
static __device__ int own = 3;
namespace { __device__ int hidden(int x) { return x + own++; } }
template <int N> __global__ void instance(int *out) { *out = N; }
template __global__ void instance<1>(int *);
__global__ void caller(int *out, float scale) { *out = hidden(helper(*out)) + shared_count * scale; }
"""
HELPER = """
__device__ int shared_count = 100;
static __device__ int own = 7;
namespace { __device__ int hidden(int x) { return x * own++; } }
__device__ int helper(int x) { return hidden(x); }
template <int N> __global__ void instance(int *out) { *out = N; }
template __global__ void instance<1>(int *);
__global__ void bump() { shared_count++; }
"""
WHOLE = "__global__ void whole(int *out) { *out = 9; }\n"
USER = "__device__ int helper(int);\n__global__ void k(int *out) { *out = helper(*out); }\n"
MIXED = {"caller.cu": CALLER, "whole.cu": WHOLE, "helper.cu": HELPER}
CHOSEN = "demo.relocatable := caller.cu helper.cu"


def extracted(project):
    shutil.rmtree(project / "out", ignore_errors=True)
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    return {path.name: path for path in (project / "out").iterdir()}


def test_relocatable_and_whole_sources_mix(project):
    targets = ["sm_80", "sm_90a", "gfx90a:xnack-", "gfx942", "gfx11-generic", "host"]
    output = project.library(MIXED, " ".join([*targets, "compute_80"]), CHOSEN).make()
    assert "relocatable sources leave out compute_80" in output
    images = project.pack()["images"]
    assert {(image["module"], image["target"]) for image in images} == {
        *((module, target) for module in ("caller", "whole") for target in targets), ("whole", "compute_80")}
    assert all(image["stamped"] for image in images)
    assert "int *out" in (project / "build/embed/demo.h").read_text().split("demo_caller(")[1].split("{")[0]
    project.run("kiln", "verify", "build/embed/libdemo.a")
    for name, path in extracted(project).items():
        if name.startswith("caller") and "host" not in name:
            assert bindings(path).get("_Z6helperi") != "UNDEFINED" and bindings(path)["shared_count"] == "GLOBAL"
    run(project.program("""
        int x = 2;
        OK(demo_kiln_check_device(device));
        OK(demo_bump(device, &one));
        OK(demo_caller(device, &one, &x, 2.0f));
        EXPECT(x == 2 * 7 + 3 + 202);
        OK(demo_instance_1(device, &one, &x));
        EXPECT(x == 1);"""), env=NO_DRIVERS)
    assert "Nothing to be done" in project.make()


def test_linking_is_exact_and_reproducible(project, tmp_path):
    project.library(MIXED, "sm_80 gfx90a", CHOSEN).make()
    other = Project(tmp_path / "another place").library(MIXED, "sm_80 gfx90a", CHOSEN)
    other.make()
    assert (other / "build/embed/demo.kiln").read_bytes() == (project / "build/embed/demo.kiln").read_bytes()

    before = {image["fingerprint"] for image in project.pack()["images"]}
    project.write("helper.cu", "// a comment\n" + HELPER)
    assert "nvlink" not in project.make("kernels", "V=1")
    project.write("helper.cu", HELPER.replace("= 7", "= 8"))
    project.make()
    assert {image["module"] for image in project.pack()["images"] if image["fingerprint"] not in before} == {"caller"}
    output = project.make("kernels", "demo.relocatable=caller.cu", status=2)
    assert "shared_count" in output and "must be in a relocatable source or in <name>.device_libs" in output


@pytest.mark.parametrize("archived", [False, True])
def test_each_vendor_links_its_own_libraries(project, archived):
    def build_libraries(factor):
        project.write("helper.cu", f"__device__ int helper(int x) {{ return x * {factor}; }}\n")
        project.run(cuda_tool("nvcc"), "-dc", "-arch=sm_80", "helper.cu", "-o", "nvidia.o")
        project.write("helper.ll", f'target triple = "amdgcn-amd-amdhsa"\ndefine hidden i32 @_Z6helperi(i32 %x) {{\n%y = mul i32 %x, {factor}\nret i32 %y\n}}\n')
        project.run(need("clang-19"), "--target=amdgcn-amd-amdhsa", "-nogpulib", "-c", "-emit-llvm", "helper.ll", "-o", "amd.bc")
        project.run("ar", "rcs", "libnvidia.a", "nvidia.o")
        project.run(need("llvm-ar-19"), "rcs", "libamd.a", "amd.bc")

    project.library({"k.cu": USER}, "sm_80 gfx942", f"demo.device_libs := {'libnvidia.a libamd.a' if archived else 'nvidia.o amd.bc'}")
    seen = []
    for factor in (1234, 4321):
        build_libraries(factor)
        project.make()
        seen += [image["fingerprint"] for image in project.pack()["images"]]
        files = extracted(project)
        assert hex(factor) in run(cuda_tool("cuobjdump"), "-sass", files["k.sm_80.cubin"], env={"NVDISASM_PATH": cuda_tool("nvdisasm").parent})
        assert hex(factor) in run(need("llvm-objdump-19"), "-d", files["k.gfx942.hsaco"])
    assert len(set(seen)) == 4


def test_a_source_among_the_libraries_and_variants(project):
    project.write("helper.cu", "__device__ int helper(int x) { return x * N; }\n")
    project.library({"k.cu": USER}, "host", "demo.device_libs := helper.cu\ndemo.variants := N=3,5").make()
    run(project.program("""
        int x = 1;
        kiln_kernel *k, *five;
        OK(demo_k(device, &one, &x));
        OK(demo_kiln_kernel("k", &k));
        OK(kiln_variant_find(k, "N=5", &five));
        OK(kiln_launch(device, five, &one, (void *[]){&(int *){&x}}));
        EXPECT(x == 15);"""))


@pytest.mark.parametrize("setting, words", [
    ("demo.relocatable := kk.cu", "'kk.cu' is none of the sources"),
    ("demo.relocatable :=\ndemo.device_libs := k.a", "no source is relocatable"),
    ("demo.relocatable := k.cu\ndemo.k.cu.variants := A=1", "set demo.variants"),
    ("demo.device_libs := absent.a", "absent.a"),
    ("demo.device_libs := pointer.a", "git lfs pull"),
])
def test_mistakes(project, setting, words):
    project.write("pointer.a", "version https://git-lfs.github.com/spec/v1\n")
    assert words in project.library({"k.cu": WHOLE}, "host", setting).make(status=2)


def test_each_module_with_state_is_set_up_once_before_its_first_launch(project):
    stateful = "__device__ int state;\n__global__ void %s(int *out) { *out = state; }\n"
    project.library({"a.cu": stateful % "a", "b.cu": stateful % "b", "whole.cu": WHOLE}, "host").make()
    run(project.program("""
        int x;
        kiln_pack *pack;
        kiln_module_hooks hooks = {loaded, unloading, events};
        OK(demo_kiln_pack(&pack));
        OK(kiln_pack_set_hooks(pack, &hooks));
        refuse = 1;
        FAILS(KILN_ERROR_IO, "module 'b' (host): the `loaded` hook failed", demo_b(device, &one, &x));
        refuse = 0;
        for (int i = 0; i < 2; i++) {
            OK(demo_b(device, &one, &x));
            EXPECT(x == 'b');
            OK(demo_a(device, &one, &x));
            EXPECT(x == 'a');
            OK(demo_whole(device, &one, &x));
        }
        FAILS(KILN_ERROR_ARGUMENT, "set its hooks first", kiln_pack_set_hooks(pack, &hooks));
        demo_kiln_unload();
        EXPECT(strcmp(events, "+b+a-a-b") == 0);""", before="""
        #include "expect.h"
        static char events[64];
        static int refuse;
        static kiln_status loaded(void *log, const kiln_module_info *module) {
            void *state;
            int value = module->name[0];
            if (refuse)
                return KILN_ERROR_IO;
            if (kiln_module_global(module, "state", &state, NULL) == KILN_ERROR_NOT_FOUND)
                return KILN_OK;
            EXPECT(module->native && strcmp(module->target, "host") == 0);
            strcat(strcat(log, "+"), module->name);
            return kiln_copy_to_device(module->device, state, &value, sizeof value);
        }
        static void unloading(void *log, const kiln_module_info *module) {
            void *state;
            if (kiln_module_global(module, "state", &state, NULL) == KILN_OK && *(int *)state == module->name[0])
                strcat(strcat(log, "-"), module->name);
        }"""))
