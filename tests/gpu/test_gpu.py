"""`make test-gpu`: needs a Hopper GPU (sm_90). Everything else in tests/ runs without one."""

import ctypes
import shutil

import pytest

from harness import TESTS, Project, conformance_library, cuda_root, cuda_tool, demo_make, fill, run, scenarios

FEATURES = scenarios(TESTS / "gpu/features.c")
# The sanitizer runs kernels one at a time, and these two show that kernels overlap.
OVERLAPPING = {"programmatic_dependent_launch", "preloaded_kernel_starts_beside_a_persistent_one"}
ON_GPU = {"KILN_DEVICE": "cuda:0"}


def architecture():
    query = ("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader", "--id=0")
    return run(*query, status=None).strip() if shutil.which("nvidia-smi") else ""


pytestmark = pytest.mark.skipif(architecture() != "9.0", reason="needs an sm_90 GPU, and this machine has none")


def sanitized(*command, tool="memcheck", **options):
    output = run(cuda_tool("compute-sanitizer"), "--tool", tool, "--error-exitcode", "9",
                 "--report-api-errors", "no", *command, **options)
    assert " 0 errors" in output or "(0 errors" in output
    return output


@pytest.fixture(scope="module")
def demo(tmp_path_factory, prefix):
    project = Project(tmp_path_factory.mktemp("demo") / "project")
    demo_make(project, prefix, "KILN_SKIP=hip", project / "build/demo")
    return project / "build/demo"


@pytest.fixture(scope="module")
def features(module_project):
    module_project.library({TESTS / "gpu/features.cu": None}, "sm_80 sm_90").make()
    root = cuda_root()
    folders = [f"-L{root}/{name}" for name in ("lib", "lib64", "lib/stubs", "lib64/stubs")]
    return module_project.link(TESTS / "gpu/features.c", "-isystem", root / "include", *folders,
                               "-lcudart_static", "-lcuda", "-lrt", "-lstdc++")


def test_demo(demo):
    output = run(demo)
    print(f"\n{output}")
    assert output.startswith("cuda:0") and "(wgmma)" in output and output.count(" ok ") == 7


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_demo_under_compute_sanitizer(demo, tool):
    assert sanitized(demo, tool=tool).count(" ok ") == 7


def test_demo_from_ptx_alone_takes_the_fallback(project, prefix):
    demo_make(project, prefix, "demo.targets=compute_75", project / "build/demo")
    output = run(project / "build/demo", env=ON_GPU)
    assert "(fallback)" in output and output.count(" ok ") == 7


@pytest.mark.parametrize("targets", ["sm_80 sm_90", "compute_80"])
def test_conformance(project, targets):
    program = conformance_library(project, targets)
    expected = len(scenarios(TESTS / "programs/conformance.c"))
    assert run(program, env=ON_GPU).count("ok ") == expected
    assert sanitized("--leak-check", "full", program, env=ON_GPU).count("ok ") == expected


@pytest.mark.parametrize("name", FEATURES)
def test_feature(features, name):
    output = run(features, name)
    print(output[: output.rfind("ok ")].strip(), end=" ")
    assert output.endswith(f"ok {name}\n")


@pytest.mark.parametrize("name", [name for name in FEATURES if name not in OVERLAPPING])
def test_feature_under_compute_sanitizer(features, name):
    assert f"ok {name}" in sanitized(features, name)


def test_no_image_is_explained(project):
    project.library({"k.cu": fill("k")}, "sm_80 sm_100").make()
    program = project.program("""OK(kiln_device_open("cuda", &device));
        FAILS(KILN_ERROR_NO_IMAGE, "Add sm_90 to demo.targets", demo_k(device, &one, NULL));
        puts(kiln_last_error());""")
    assert "sm_80 (a cubin runs within its major version only), sm_100 (built for a newer GPU)" in run(program)


def test_pytorch_tensors_streams_and_graphs(project):
    torch = pytest.importorskip("torch")
    project.library({TESTS / "gpu/features.cu": None}, "sm_90").make()
    project.write("add.c", """#include "demo.h"
        int add(void *stream, int *data, int amount) {
            static kiln_device *device;
            kiln_launch_config config = {{1, 1, 1}, {4, 1, 1}, 0, stream, NULL, 0};
            return (!device && kiln_device_open(NULL, &device)) || demo_add(device, &config, data, amount);
        }""")
    library = ctypes.CDLL(str(project.link("add.c", "-shared", "-fPIC", output="libadd.so")))
    data = torch.arange(4, dtype=torch.int32, device="cuda")

    def add(amount):
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        assert library.add(stream, ctypes.c_void_p(data.data_ptr()), amount) == 0

    add(100)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        add(10)
    graph.replay()
    graph.replay()
    assert data.tolist() == [120, 121, 122, 123]


@pytest.mark.parametrize("settings", ["demo.compress := smallest", "demo.share := all", "demo.front_end := nvrtc"])
def test_every_kernel_of_a_split_module(project, settings):
    project.library({"k.cu": "".join(fill(f"k{n}", n) for n in range(40))}, "sm_80 sm_86 sm_90", settings).make()
    assert len(project.pack()["images"]) == 9
    launches = "".join(f"OK(demo_k{n}(device, &one, out + {n}));" for n in range(40))
    run(project.program(f"""int *out, got[40];
        OK(kiln_device_open("cuda", &device)); OK(kiln_alloc(device, sizeof got, (void **)&out));
        {launches}
        OK(kiln_copy_to_host(device, got, out, sizeof got)); OK(demo_kiln_check_device(device));
        for (int i = 0; i < 40; i++) EXPECT(got[i] == i);"""))
