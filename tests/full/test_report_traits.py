"""inspect, diff and assertions on scratch plans, Triton's launch traits, variants and tuning."""

import html
import json
import shutil

from harness import cuda_tool, inspect, run

PACK = "build/embed/demo.kiln"
SCRATCH = """#include <kiln_scratch.h>
__device__ __noinline__ void helper(float *y) { kiln::scratch<float, 64> s; s[threadIdx.x] = *y; __syncthreads(); *y = s[0]; }
__global__ void k(float *y) { kiln::scratch<float, COUNT> s; s[threadIdx.x] = *y; helper(y); *y += s[1]; }
__global__ void plain(float *y) { *y = 1; }
"""
TILED = "__global__ void k(float *y) { __shared__ float s[TILE]; s[threadIdx.x] = *y; __syncthreads(); *y = s[1]; }\n"


def keep(project, name):
    return shutil.copy(project / PACK, project / name)


def views(path):
    return run("kiln", "inspect", path), html.unescape(run("kiln", "inspect", "--html", path))


def test_the_scratch_plan(project):
    project.library({"k.cu": SCRATCH}, "sm_80 gfx90a", "demo.flags := -DCOUNT=128").make()
    old, (kernel, plain) = keep(project, "old.kiln"), project.pack()["kernels"]
    assert kernel["scratch_bytes"] == (128 + 64) * 4 and kernel["scratch_bytes"] % kernel["scratch_align"] == 0
    assert [site["scratch_bytes"] for site in kernel["usage"]] == [768, 768] and kernel["params"] == plain["params"]
    assert (plain["scratch_bytes"], plain["scratch_plan"], plain["usage"][0]["launch"]) == (0, [], None)
    assert any("helper" in line for line in kernel["scratch_plan"])
    for text in views(old):
        assert f"scratch: 768 bytes a block, aligned to {kernel['scratch_align']}" in text and kernel["scratch_plan"][-1] in text
    project.make("kernels", "demo.flags=-DCOUNT=256")
    changed = project.run("kiln", "diff", old, PACK, "--max-scratch-growth=511", status=1)
    assert "scratch bytes 768 -> 1,280 (+512); scratch plan changed" in changed and "kernel plain" not in changed


def triton(project, name, divisibility, **options):
    entry = ".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry k(.param .u64 x, .param .u64 a, .param .u64 b) { ret; }\n"
    project.run(cuda_tool("ptxas"), "-arch=sm_90a", project.write(f"{name}/source.ptx", entry), "-o", f"{name}/k.cubin")
    project.write(f"{name}/k.ttir", f"module {{\n  tt.func public @k(%x: !tt.ptr<f32> {{tt.divisibility = {divisibility} : i32}}) {{\n  }}\n}}\n")
    project.write(f"{name}/k.json", json.dumps({"name": "k", "num_warps": 4, "warp_size": 32, "shared": 16384, "num_ctas": 2, "launch_pdl": True,
                                                "global_scratch_size": 256, "global_scratch_align": 128, "profile_scratch_size": 0, **options}))
    project.run("kiln", "pack", "-o", f"{name}.kiln", f"{name}/k.json")
    return project / f"{name}.kiln"


def test_tritons_launch_traits(project):
    old = triton(project, "old", 16)
    (kernel,) = inspect(old)[0]["kernels"]
    assert (kernel["scratch_bytes"], kernel["scratch_align"], len(kernel["params"])) == (256, 128, 1)
    assert kernel["usage"][0]["launch"] == {"block_threads": 128, "shared_bytes": 16384, "cluster": 2, "cooperative": False, "programmatic": True,
                                            "hidden": ["scratch", "null"], "multiples": [{"param": 0, "of": 16}]}
    assert "launch: 128 threads, 16,384 bytes of dynamic shared memory, clusters of 2, programmatic" in run("kiln", "inspect", old)
    new = triton(project, "new", 8, num_warps=8)
    assert "launch 128 threads" in run("kiln", "diff", old, new, "--fail-on=break")
    assert "a multiple of 8 -> argument 0 a multiple of 16 [breaks" in run("kiln", "diff", new, old, "--fail-on=break", status=1)


def tune(project, winners):
    pack = project.pack()
    prints = {image["module"]: image["fingerprint"] for image in pack["images"]}
    lines = ["kiln-tuning 1", "library demo", "device sm_80 NVIDIA A100", "kernel k", "cache warm"]
    variants = {keys: prints[site["module"]] for site in pack["kernels"][0]["usage"] for keys in site["variants"]}
    lines += [f"variant {keys} {fingerprint}" for keys, fingerprint in variants.items()]
    for shape, winner in winners.items():
        lines += [f"shape {shape}", *(f"time {keys} {1 if keys == winner else 2}us spread 0%" for keys in variants)]
    project.write("demo.tuning", "\n".join(lines) + "\n")
    project.make("kernels", "demo.tuning=demo.tuning")


def test_variants_and_tuning(project):
    project.library({"k.cu": TILED}, "sm_80", "demo.variants := TILE=64,128 UNUSED=1,2").make()
    keys = [f"TILE={tile},UNUSED={unused}" for tile in (64, 128) for unused in (1, 2)]
    (kernel,) = project.pack()["kernels"]
    assert [variant["keys"] for variant in kernel["variants"]] == keys
    assert [(site["variants"], site["shared_bytes"]) for site in kernel["usage"]] == [(keys[:2], 256), (keys[2:], 512)]
    assert f"k.cu ({keys[2]}): kernel 'k' has 512 bytes" in project.make("kernels", "demo.max_shared=256", status=2)

    tune(project, {"64x64": keys[0], "512x512": keys[2]})
    old = keep(project, "old.kiln")
    assert project.pack()["kernels"][0]["tuned"][1] == {"device": "NVIDIA A100", "architecture": "sm_80", "shape": [512, 512], "keys": keys[2]}
    for text in views(old):
        assert f"variant {keys[0]} (the default)" in text and f"tuned on NVIDIA A100 (sm_80), shape 512x512: {keys[2]}" in text
    tune(project, {"64x64": keys[0], "512x512": keys[1]})
    assert project.run("kiln", "diff", old, PACK).splitlines()[1] == f"  tuning k for NVIDIA A100 (sm_80), shape 512x512: winner {keys[2]} -> {keys[1]}"

    project.write("k.cu", TILED.replace("[TILE]", "[TILE == 64 ? 64 : 256]"))
    project.make("kernels", "demo.variants=TILE=128,64 UNUSED=1")
    changed = project.run("kiln", "diff", old, PACK, "--max-shared-growth=0", status=1)
    assert f"default variant {keys[0]} -> {keys[2]}" in changed and f"variant k[{keys[1]}]: removed [breaks" in changed
    assert f"variant k[{keys[2]}] for sm_80: shared bytes 512 -> 1,024" in changed and f"k[{keys[0]}] for" not in changed
