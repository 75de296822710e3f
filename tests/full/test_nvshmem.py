"""examples/nvshmem, built both ways against the real library's headers. Running it takes a GPU."""

from harness import TOOLS, bindings, cuda_tool, need

STATE = ["nvshmemi_device_state_d", "nvshmemi_ibgda_device_state_d", "nvshmemi_device_lib_version_d"]


def test_both_forms_show_their_state_to_nvshmem(project):
    home = need(TOOLS / "nvshmem/include/nvshmem.h").parent.parent
    need("/usr/include/infiniband/mlx5dv.h")
    settings = f"NVSHMEM_HOME={home}", f"NVCC={cuda_tool('nvcc')}"
    project.example("nvshmem").make("build/ring", *settings)
    project.run("kiln", "extract", "build/ring", "-o", "out")
    for module in ("linked", "whole"):
        found = bindings(project / f"out/{module}.sm_90.cubin")
        assert [found[name] for name in STATE] == ["GLOBAL"] * 3
    assert "nvshmemx_culibrary_init" in project.run("nm", "-D", "build/ring")

    # It is the rewriter that makes the whole program's state visible.
    project.run(cuda_tool("ptxas"), "-arch=sm_90", "build/kiln/ring/_own/whole.cu/sm_90/whole.cu.ptx", "-o", "plain.cubin")
    assert [bindings(project / "plain.cubin")[name] for name in STATE] == ["LOCAL"] * 3
