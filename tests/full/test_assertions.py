"""<name>.require, .forbid and the caps."""

import pytest

from harness import ROOT, TESTS, Project, cuda_tool, fill
from test_cmake import build, configure, describe

PTX = """.version 8.0
.target sm_80
.address_size 64
.file 1 "nanosleep.cu"
.func deep() { membar.sys; ret; }
.func middle() { call.uni deep, (); ret; }
.func unused() { trap; }
.func pointed_at() { pmevent 1; ret; }
.global .u64 table[1] = {pointed_at};
.visible .entry calls() { call.uni middle, (); ret; }
.visible .entry indirect() {
    .reg .b64 f;
    ld.global.u64 f, [table];
    shape: .callprototype _ ();
    call f, (), shape;
    ret;
}
.visible .entry nanosleep_free(.param .u64 p) {
    .reg .b32 brkpt, b; .reg .b64 a; .reg .pred q;
    .pragma "nounroll";
    // nanosleep.u32 1;
    /* trap; */
    ld.param.u64 a, [p];
    .loc 1 2 3
    ld.volatile.shared::cta.v2.u32 {brkpt, b}, [a];
    setp.eq.u32 q, b, 0;
    @q bra nanosleep;
nanosleep:
    { @!q st.global.u32 [a], brkpt; }
    ret;
}
"""
LLVM = r"""target triple = "amdgcn-amd-amdhsa"
@table = internal addrspace(1) global [1 x ptr] [
  ptr @pointed_at ]
@text = addrspace(4) constant [5 x i8] c"frem\00"
declare void @llvm.amdgcn.s.barrier()
declare void @llvm.trap()
define internal void @"a callee"() noinline { call void @llvm.amdgcn.s.barrier() ret void }
define internal void @unused() { call void @llvm.trap() ret void }
define internal void @pointed_at() { fence seq_cst ret void }
define amdgpu_kernel void @calls() { call void @"a callee"() ret void }
define amdgpu_kernel void @indirect() {
  %f = load volatile ptr, ptr addrspace(1) @table
  call void %f()
  ret void
}
define amdgpu_kernel void @frem_free(ptr addrspace(1) %frem, float %x) {
  ; frem float 1.0, 2.0
  br label %udiv
udiv:
  %sdiv = fdiv float %x, 3.0
  %old = atomicrmw fadd ptr addrspace(1) %frem, float %sdiv monotonic
  call void asm sideeffect "s_nop 0 ; s_sleep 1\0A\09s_setprio 1", ""()
  ret void
}
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("written") / "project")
    project.library({"p.ptx": PTX, "l.ll": LLVM}, "sm_80 gfx90a:xnack-").make()
    return project


@pytest.fixture(scope="module")
def measured(module_project):
    module_project.library({TESTS / "data/usage.cu": None}, "sm_80 compute_80 gfx90a").make()
    return module_project


@pytest.mark.parametrize("kernel, held, lacked", [
    ("nanosleep_free", "ld,ld.shared,ld.shared::cta.u32,st.global,bra,set*,ld.v?", "nanosleep,trap,brkpt,membar,set,global,ld.u32.shared,ld.global,loc,reg,q"),
    ("calls@sm_80", "membar.sys,call", "trap,pmevent,ld,deep"),
    ("indirect@sm_*", "pmevent", "membar,trap,shape"),
    ("frem_free", "fdiv,atomicrmw.fadd,s_setprio,s_no?", "frem,udiv,sdiv,fadd,s_sleep,s.barrier,float"),
    ("calls@gfx90a", "llvm.amdgcn.s.barrier,amdgcn.s.barrier,s.barrier", "trap,fence,barrier"),
    ("indirect@GFX90A:xnack-", "fence", "s.barrier,trap"),
])
def test_instructions_count_in_callees_but_not_in_comments_or_names(written, kernel, held, lacked):
    written.make("kernels", f"demo.require={kernel}={held}", f"demo.forbid={kernel}={lacked}")
    assert written.make("kernels", f"demo.forbid={kernel}={held}", status=2).count("has the instruction") == held.count(",") + 1
    assert written.make("kernels", f"demo.require={kernel}={lacked}", status=2).count("' has no ") == min(10, lacked.count(",") + 1)


def test_a_failure_names_the_source_kernel_function_and_rule(written):
    output = written.make("kernels", "demo.forbid=membar", status=2)
    assert "p.ptx (sm_80): kernel 'calls' has the instruction membar.sys, in the function 'deep' (demo.forbid: the rule 'membar')" in output


def test_a_changed_rule_is_checked_again_without_compiling(written):
    written.make("kernels", "demo.max_registers=200")
    before = (written / "build/embed/demo.kiln").stat().st_mtime_ns
    for rule in ("demo.require=calls=mma", "demo.max_registers=1"):
        for _ in range(2):
            assert " -o " not in "".join(line for line in written.make("kernels", "V=1", rule, status=2).splitlines() if "/kiln'" not in line)
    written.make("kernels", "demo.require=calls=call")
    written.make("kernels", "-q", "demo.require=calls=call")
    assert (written / "build/embed/demo.kiln").stat().st_mtime_ns == before


@pytest.mark.parametrize("setting, words", [
    ("require=cals=call", "the rule 'cals=call' matches no kernel"),
    ("forbid=middle=trap", "matches no kernel"),
    ("max_spills=frem_free@sm_80=0", "matches no kernel"),
    ("forbid=@sm_90=trap", "covers none of the targets (sm_80 gfx90a:xnack-)"),
    ("p.ptx.require=mma", "p.ptx cannot have assertions of its own"),
    ("max_registers=calls=many", "must end in a number"),
    ("max_registers=99999999999", "must end in a number"),
    ("max_stack=calls=", "must end in a number"),
    ("require=calls=", "must end in instructions"),
    ("forbid=calls@sm_80", "must end in instructions"),
    ("forbid=calls = trap", "without blanks"),
])
def test_a_rule_that_checks_nothing_is_an_error(written, setting, words):
    assert words in written.make("kernels", f"demo.{setting}", status=2)


def test_rules_for_a_skipped_vendor_are_passed_over(project):
    project.library({"k.cu": fill("k")}, "compute_80 gfx90a", "demo.require := k@gfx*=mfma\ndemo.max_registers := 1")
    project.make("kernels", "KILN_SKIP=hip")
    assert "matches no kernel" in project.make("kernels", "KILN_SKIP=hip", "demo.require=j=st", status=2)


@pytest.mark.parametrize("target", ["sm_80", "gfx90a"])
@pytest.mark.parametrize("variable, kernel, key", [("max_registers", "spills", "registers"), ("max_spills", "spills", "spill_bytes"),
                                                   ("max_stack", "stacks", "stack_bytes"), ("max_shared", "shares", "shared_bytes")])
def test_a_cap_allows_its_own_figure_and_no_more(measured, target, variable, kernel, key):
    figure = next(site[key] for entry in measured.pack()["kernels"] for site in entry["usage"]
                  if (entry["name"], site["target"]) == (kernel, target))
    measured.make("kernels", f"demo.{variable}={kernel}@{target}={figure}")
    output = measured.make("kernels", f"demo.{variable}={kernel}@{target}={figure - 1}", status=2)
    assert f"kernel '{kernel}' has {figure} " in output and f"for {target}, and may have {figure - 1}" in output


def test_the_last_cap_that_matches_decides(measured):
    measured.make("kernels", "demo.max_spills=0 spills=9999 calls=9999")
    assert "kernel 'spills'" in measured.make("kernels", "demo.max_spills=spills=9999 calls=9999 0", status=2)


def test_a_prebuilt_image_is_capped_but_has_no_ir(project):
    project.run(cuda_tool("nvcc"), "-cubin", "-arch=sm_80", project.write("k.cu", fill("k")), "-o", "k.cubin")
    project.library({"k.cubin": None}, "sm_80", "demo.max_registers := k=64").make()
    assert "k.cubin: kernel 'k' has" in project.make("kernels", "demo.max_registers=2", status=2)
    assert "no kernel that is built from source or IR" in project.make("kernels", "demo.require=k=st", status=2)


def test_a_lost_fast_path_fails_the_build(project):
    project.library({ROOT / "kernels/gemm_hopper.cu": None}, "compute_90a",
                    "demo.config := BLOCK=256 TILE=16\ndemo.require := gemm_hopper@*90*=wgmma.mma_async").make()
    assert "has no wgmma.mma_async instruction" in project.make("kernels", "demo.targets=compute_90", status=2)


def test_cmake_has_a_keyword_for_each(project):
    cuda_tool("ptxas")
    project.write("p.ptx", PTX)
    for rules, status in (("MAX_REGISTERS 64 calls=32 MAX_SPILLS 0 REQUIRE calls@sm_8?=membar", 0), ("FORBID trap *=membar", "fail")):
        describe(project, f"kiln_add_library(demo SOURCES p.ptx TARGETS sm_80 {rules})")
        configure(project)
        assert ("the rule '*=membar'" in build(project, status=status)) == bool(status)


def test_rules_hold_for_every_variant_of_linked_code(project):
    source = "__device__ int elsewhere(int);\n__global__ void k(int *y) { *y = elsewhere(N); if (N == 2) __threadfence_system(); }\n"
    project.write("other.cu", "__device__ int elsewhere(int n) { return n; }\n")
    project.library({"k.cu": source}, "sm_80",
                    "demo.variants := N=1,2\ndemo.device_libs := other.cu\ndemo.require := k=call\ndemo.max_spills := k=0").make()
    assert "k.cu (sm_80, N=2): kernel 'k' has the instruction membar.sys" in project.make("kernels", "demo.forbid=membar", status=2)
    assert "(N=1): kernel 'k' has" in project.make("kernels", "demo.max_registers=k=2", status=2)
