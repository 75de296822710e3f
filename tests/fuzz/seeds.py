"""Each fuzzer's first inputs, and the files whose coverage it reports."""

import json
import struct
import zlib
from dataclasses import dataclass
from typing import Callable

import shrink_files
import forged
import vendor_files
from harness import TESTS, cuda_tool, need

FUZZERS = {}
DATA = TESTS / "data"
TYPES = """struct Base { char tag; }; enum class Mode : short { A, B = -1 }; union Either { int i; float f[2]; };
typedef struct { unsigned bits : 3; bool flag; } Flags; struct Later;
#ifndef __CUDACC__
struct float2 { float x, y; };
#endif
namespace ns { struct alignas(16) Span : Base { const volatile int *__restrict__ data; Span *next; Either e; float2 v; }; }
__global__ void k(ns::Span s, Mode m, Flags f, Later *l, unsigned long n) { if (s.data) s.next->tag = f.flag + n; }
"""
SCRATCH = """#include <kiln_scratch.h>
__device__ __attribute__((noinline)) int inner(int n) { kiln::scratch<int, 8, 32> s; s[n] = n; return s[0]; }
__global__ void fill(int *p) { kiln::scratch<int, 4> s; for (s[0] = *p; s[0] > 2; s[0]--) *p += inner(s[1]); }
"""


@dataclass
class Fuzzer:
    seeds: Callable
    files: str


def fuzzer(files):
    return lambda seeds: FUZZERS.setdefault(seeds.__name__, Fuzzer(seeds, files))


def contents(*paths):
    return [path.read_bytes() for path in paths]


def golden_images(project, pattern):
    project.run("kiln", "extract", DATA / "format-1.kiln", "-o", "images")
    return sorted((project / "images").glob(pattern))


@fuzzer("runtime/pack/view.c runtime/pack/container.c runtime/pack/decode.c runtime/pack/legacy.c runtime/pack/members.c runtime/codec/lzma.c runtime/pack/select.c runtime/loader/variant.c tools/cmd/packs.c embed/pack/pack_read.c")
def pack(project):
    small = [project.write(f"fill.{n}.ptx", f".version 8.0\n.target sm_{n}\n.global .u32 g;\n.entry fill(.param .u64 p) {{}}\n.entry k() {{}}")
             for n in (80, 86, 90)]
    for method in ("none", "default", "smallest"):
        project.run("kiln", "pack", "--compress", method, "-o", f"{method}.kiln", *small)
    for name, section in (("own", ".kiln"), ("large", ".lrodata")):
        project.write(f"{name}.s", f'.section {section},"a"\n.balign 16\n.incbin "none.kiln"\n')
        project.run("cc", "-c", f"{name}.s")
    project.run("ar", "rcD", "lib.a", "own.o")
    project.run("kiln", "split", DATA / "format-2.kiln", "--compress", "none", "-o", ".", "ptx=compute_*", "rest=*")
    return contents(*sorted(DATA.glob("format-*.kiln")), *sorted(project.path.glob("*.kiln")), project / "own.o", project / "large.o", project / "lib.a")


@fuzzer("runtime/pack/open.c runtime/pack/index.c runtime/pack/index_check.c runtime/pack/decode_all.c")
def index(project):
    for level in ("none", "default"):
        project.run("kiln", "merge", "--compress", level, "-o", f"{level}.kiln", DATA / "format-2.kiln")
    project.run("kiln", "split", "none.kiln", "-o", ".", "ptx=compute_*", "rest=*")
    packs = map(forged.take_apart, contents(project / "default.kiln", project / "demo.ptx.kiln"))
    return [front + struct.pack("<H", len(tables)) + tables + blocks for front, tables, _, blocks in packs]


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


@fuzzer("runtime/codec/streams/decode_streams.c runtime/codec/streams/sass_invert.c runtime/codec/streams/amd_invert.c runtime/codec/layout/elf_join.c")
def streams(project):
    seeds = []
    for image in [*golden_images(project, "*"), DATA / "cuda11.sm_90.cubin"]:
        if image.suffix == ".so":
            continue
        project.run("kiln", "pack", "-o", "one.kiln", image)
        block, size = forged.take_apart((project / "one.kiln").read_bytes())[3], struct.pack("<H", image.stat().st_size)
        rest, shares, raw = block[2:], [], b""
        while len(shares) < {0: 1, 1: 10, 2: 5, 3: 4}[block[0]]:
            length = next(n for n, byte in enumerate(rest) if byte < 128) + 1
            shares.append(rest[:length])
            rest = rest[length:]
        for share in shares:
            stream = b""
            if share != b"\0":
                stream, rest = forged.unzstd(rest[rest.index(b"\x28\xb5\x2f\xfd"):])
            raw += varint(len(stream)) + stream
        seeds += [size + block[:len(block) - len(rest)], *(size + bytes([block[0], two]) + raw for two in (0, 1))]
    return seeds


@fuzzer(" ".join(f"runtime/codec/model/{name}" for name in "block_decoder.h lane.h kernel.h schedule.h capsule.h lines.h bytes.h sass.c amd.c".split())
        + " runtime/codec/layout/elf_tables.c runtime/codec/layout/ptx_tokens.c embed/codec/model/cut_pieces.c")
def model(project):
    images = [vendor_files.image(project, target) for target in ("sm_80", "sm_120", "compute_80", "gfx90a", "gfx1201")]
    return [bytes([strength]) + image for strength in (0, 1) for image in contents(*images)]


@fuzzer("tools/ir/ptx.c tools/ir/ptx_split.c tools/ir/ptx_stable.c tools/ir/rewrite.c")
def ptx(project):
    split = b'.version 8.0\n.target sm_90a\n.file 1 "/a/k.cu"\n.section .debug_str { $L: .b8 1 }\n' + b"".join(
        b".entry _ZN32_GLOBAL__N__a5198786_4_t_cu_coef2k%dEPi(.param .v2 .f32 a, .param .u64 .ptr .align 8 b) { ret; }\n" % n for n in range(3))
    return [*contents(DATA / "sample.ptx", *golden_images(project, "*.ptx")), split]


@fuzzer("tools/ir/llvm.c tools/ir/rewrite.c")
def llvm(project):
    return [*contents(DATA / "sample.ll"), b'define amdgpu_kernel void @k(ptr byref(%s) align 8 %a, <4 x i32> %b, double %c) #0 { ret void }\n'
            b'attributes #0 = { "target-cpu"="gfx90a" }\n']


@fuzzer("tools/image/elf_file.c tools/image/cubin.c tools/image/hsaco.c tools/image/msgpack.c tools/image/usage.c")
def elf(project):
    return contents(*(path for path in golden_images(project, "*") if path.suffix != ".ptx"))


@fuzzer("tools/image/fatbin.c tools/image/bundle.c tools/image/offload.c tools/image/expand.c tools/image/unwrap.c tools/image/ar_file.c tools/import/import.c")
def containers(project):
    nvidia = [(target, vendor_files.image(project, target)) for target in ("sm_80", "compute_80")]
    amd = [("gfx90a", vendor_files.image(project, "gfx90a"))]
    files = [vendor_files.fatbin(project, "plain.fatbin", nvidia, "--compress=false"),
             *(vendor_files.fatbin(project, f"{mode}.fatbin", nvidia, "--compress-all", f"--compress-mode={mode}") for mode in ("speed", "size")),
             vendor_files.bundle(project, "plain.hipfb", amd), vendor_files.bundle(project, "zstd.hipfb", amd, "--compress")]
    project.write("host.s", '.section .nv_fatbin,"a"\n.incbin "size.fatbin"\n.section .hip_fatbin,"a"\n.incbin "zstd.hipfb"\n'
                            '.globl __cudaRegisterLinkedBinary_k\n__cudaRegisterLinkedBinary_k:\n')
    project.run("cc", "-c", "host.s", "-o", "an_object_with_a_long_name.o")
    for flavour in ("gnu", "bsd"):
        project.run(need("llvm-ar-19"), "rcD", f"--format={flavour}", f"{flavour}.a", "an_object_with_a_long_name.o", "size.fatbin")
    plain = (project / "plain.hipfb").read_bytes()
    return [*contents(*files, project / "an_object_with_a_long_name.o", project / "gnu.a", project / "bsd.a"),
            *(vendor_files.compressed_bundle(version, 0, plain, zlib.compress(plain)) for version in (1, 3))]


@fuzzer("tools/image/metallib.c runtime/driver/metal/air.c runtime/driver/metal/bitstream.c runtime/driver/metal/function_list.c")
def metallib(project):
    project.library({"k.metal": (TESTS / "doubles/metal/kernels.metal").read_text()}, "metal")
    project.make(env={"LLVM_AS": need("llvm-as-19"), "XCRUN": TESTS / "doubles/metal/xcrun.py"})
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", ".")
    return contents(project / "k.metal.metallib")


@fuzzer("tools/tune/tuning.c tools/tune/tuning_apply.c")
def tuning(project):
    return [f"""kiln-tuning 1\nlibrary fuzz\n# a comment\ndevice sm_90 A GPU\nkernel fill\ncache cold
variant N=1 {"0" * 32}\nvariant N=2 01{"0" * 30}\nshape 64x8\n time N=1 2.5us spread 0.4%\n time N=2 2us spread 1%
shape 8,8\r\n rejected N=1 wrong results\nkernel gone\ndevice sm_80 Another\nkernel fill\nvariant N=1 old\nshape 1x1\n""".encode()]


@fuzzer("tools/import/metadata.c tools/import/signature.c tools/import/triton.c")
def triton(project):
    about = {"name": "put", "hash": "ab", "triton_version": "3.6.0", "num_warps": 4, "target": {"warp_size": 32}, "shared": 64, "num_ctas": 2,
             "cluster_dims": [2, 1, 1], "launch_pdl": True, "global_scratch_size": 256, "global_scratch_align": 128, "profile_scratch_size": 0}
    ir = b'tt.func public @put(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("x"), %n: i32) attributes {}'
    project.write("k.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n"
                           ".entry put(.param .u64 .ptr .global x, .param .u32 n, .param .u64 s, .param .u64 p) { ret; }")
    project.run(cuda_tool("ptxas"), "-arch=sm_90", "k.ptx", "-o", "k.cubin")
    amd = {"name": "put", "num_warps": 1, "warp_size": 64}
    return [b"\0".join([json.dumps(fields).encode(), text, binary.read_bytes()]) for text in (ir, b"")
            for fields, binary in ((about, project / "k.cubin"), (amd, vendor_files.image(project, "gfx90a")))]


@fuzzer("tools/scratch/ptx.c tools/scratch/llvm.c tools/scratch/host.c tools/scratch/plan.c tools/scratch/flow.c tools/scratch/note.c")
def scratch(project):
    project.library({"k.cu": SCRATCH}, "compute_80 gfx90a host").make()
    jumps = b""".version 8.0\n.target sm_80\n.func f(.param .u32 a);\n.global .u64 table = {f};\n.entry k { .reg .b64 %rd;
{ w: @%p bra w; } kiln.scratch %rd, 64, 4; t: .branchtargets a, b; brx.idx %r, t; a: kiln.release; exit; b: call %rd, (), p; kiln.release; ret; }"""
    built = project / "build/kiln/demo"
    return [*contents(built / "compute_80/k.cu.ptx", built / "gfx90a/k.cu.ll", built / "host/k.cu.ii.o"), jumps]


@fuzzer("tools/types/dwarf.c tools/types/dwarf_sections.c tools/types/convert.c embed/model/type.c embed/header/header_types.c")
def types(project):
    project.write("k.cu", TYPES)
    project.run(cuda_tool("nvcc"), "-G", "-ptx", "k.cu")
    for compiler in ("c++", need("clang-19")):
        project.run(compiler, "-x", "c++", "-D__global__=", "-gdwarf-4", "-c", "k.cu", "-o", f"{str(compiler)[-1]}.o")
    written = b"kernel\tk\ts\t1\t0\ntype\t8\tS\t8\t8\t0\t0\tG\tstruct S\t1\tp\t2\t0\ntype\t2\t\t8\t8\t0\t1\t\t\t0\n"
    return [*contents(project / "k.ptx", *sorted(project.path.glob("*.o"))), written]


@fuzzer("tools/ir/lexer.c tools/ir/lower.c tools/types/lowered.c tools/types/home.c")
def source(project):
    lowered = b"typedef unsigned long size_t; enum E {};\n__global__ __var_used__ void k(int n, const float *__restrict__ x){}"
    header = b'/* c */\n#ifndef G\n#define G\nnamespace a::b { struct Span : B { private: int x; }; }\ntypedef struct {} T; auto s = R"x(a)x";\n#endif'
    return [*contents(DATA / "everyday.cu", TESTS / "programs/kernels/semantics.cu"), lowered, header, b"#pragma a\nvoid f() { k<1><<<1, 2>>>(0); }"]


@fuzzer("runtime/pack/target.c embed/support/names.c embed/support/record.c")
def names(project):
    return [b"sm_103\nsm_100f\nsm_90a\ncompute_80\nhost", b"sm_87\nsm_80\ncompute_86", b"gfx942:sramecc+:xnack-\ngfx9-4-generic\ngfx942:xnack+",
            b" 8.0+PTX;9.0a,90-real gfx90a:xnack- Hopper", b'N=(1 << 4) TEXT="a b"', b"_Z1kP15HIP_vector_typeIfLj4EE", b"_ZN2ns2tkIfLin4EEEvPT_S1_",
            b"_Z1kN3cub17CUB_300001_SM_8004PairE", b"_ZN32_GLOBAL__N__a5198786_4_t_cu_coef4anonEPi"]


def small_binaries(project):
    """Each has a module that moves, and one that stays."""
    code = [(target, vendor_files.image(project, target)) for target in ("sm_80", "compute_80")]
    fatbins = [vendor_files.fatbin(project, "k.fatbin", code, "--compress-all").read_bytes() + bytes(8192)] * 2
    return [shrink_files.Builder(project, cc).program(f"{cc}{n}", "-s", "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096", *flags.split(),
                                                      fatbins=fatbins, second=["-DREADS_FATBIN"])
            for cc, n, flags in (("cc", 0, "-fPIC -shared -fuse-ld=lld"), ("cc", 1, "-fno-pie -no-pie"), ("aarch64-linux-gnu-gcc", 2, "-fPIC -shared"))
            if need(cc)]


@fuzzer("tools/shrink/binary.c tools/shrink/wrappers.c tools/shrink/processor.c tools/shrink/segments.c tools/shrink/layout.c tools/shrink/bind.c "
        "tools/shrink/edit.c tools/shrink/check.c")
def shrink(project):
    return contents(*small_binaries(project))


@fuzzer("tools/import/wheel.c tools/import/holdings.c tools/import/vendor_code.c tools/shrink/shrink_wheel.c tools/report/survey.c")
def binaries(project):
    library = small_binaries(project)[0]
    return contents(library, shrink_files.shrink(library, "--compress", "none")[0], project / "k.fatbin",
                    shrink_files.wheel(project / shrink_files.WHEEL, {"ext/k.so": library.read_bytes(), "ext/a,b": b""}))
