"""A generated kernel that calls every function of kiln's CUDA headers, and the comparison of its answers.

tests/data/intrinsics.sm_90.txt.xz holds an NVIDIA GPU's answers. After a change to the cases, record them
again on an sm_90 machine with `KILN_RECORD=1 pytest tests/gpu/test_gpu_intrinsics.py`.
"""

import functools
import hashlib
import lzma
import math
import struct
from typing import NamedTuple

from harness import TESTS

RECORDING = TESTS / "data/intrinsics.sm_90.txt.xz"
SAMPLES = 256
MODES = ("rn", "rz", "ru", "rd")

# One letter names each type of operand or result. Capitals are unsigned, or pairs.
TYPES = {"i": "int", "I": "unsigned", "l": "long long", "L": "unsigned long long", "f": "float", "d": "double",
         "h": "__half", "H": "__half2", "b": "__nv_bfloat16", "B": "__nv_bfloat162", "F": "float2"}
OPERANDS = "iIlLfdhHbB"
LAYOUTS = {"f": (8, 23), "d": (11, 52), "h": (5, 10), "b": (8, 7)}


class Case(NamedTuple):
    """`expression` has the operands a, b and c. Without `ulps` or `absolute`, the bits must be equal."""

    operand: str
    result: str
    expression: str
    ulps: int = 0
    absolute: float = 0

    @property
    def key(self):
        return f"{self.operand}>{self.result} {self.expression}"


def calls(operand, result, count, names, **error):
    return [Case(operand, result, f"{name}({', '.join('abc'[:count])})", **error) for name in names.split()]


def each_mode(*names):
    return " ".join(f"{name}_{mode}" for name in names for mode in MODES)


def rounding_cases():
    cases = calls("d", "f", 1, each_mode("__double2float")) + calls("f", "f", 3, each_mode("__fmaf", "__fmaf_ieee"))
    cases += calls("d", "d", 3, each_mode("__fma")) + calls("f", "f", 1, "__frsqrt_rn __saturatef")
    for t, word in (("f", "float"), ("d", "double")):
        cases += calls(t, t, 2, each_mode(*(f"__{t}{name}" for name in ("add", "sub", "mul", "div"))))
        cases += calls(t, t, 1, each_mode(f"__{t}rcp", f"__{t}sqrt"))
        cases += [Case(t, t, f"__{t}add_rn(__{t}mul_rn(a, b), c)"), Case(t, t, f"__{t}sub_rn(__{t}add_rn(a, b), b)")]
        for n, name in zip("iIlL", ("int", "uint", "ll", "ull")):
            cases += calls(t, n, 1, each_mode(f"__{word}2{name}"))
            cases += calls(n, t, 1, f"__{name}2double_rn" if t == "d" and n in "iI" else each_mode(f"__{name}2{word}"))
    return cases


def integer_cases():
    cases = calls("i", "i", 1, "__ffs __clz") + calls("l", "i", 1, "__ffsll __clzll") + calls("L", "L", 1, "__popcll __brevll")
    cases += calls("i", "i", 2, "__hadd __rhadd __mulhi __mul24") + calls("I", "I", 2, "__uhadd __urhadd __umulhi __umul24 umin umax")
    cases += calls("l", "l", 2, "__mul64hi llmin llmax") + calls("L", "L", 2, "__umul64hi ullmin ullmax")
    cases += calls("I", "I", 3, "__usad __byte_perm __funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc")
    cases += calls("I", "I", 1, "__popc __brev") + calls("i", "I", 3, "__sad")
    for t in "iI":
        cases += calls(t, t, 3, "__dp4a __dp2a_lo __dp2a_hi")
    cases += [Case("i", "i", "__dp4a(as<char4>(a), as<char4>(b), c)"), Case("I", "I", "__dp2a_hi(as<ushort2>(a), as<uchar4>(b), c)")]
    for t in "iIlLfd":
        cases += calls(t, t, 2, "min max")
    for name in ("min", "max"):
        cases += [Case("i", "l", f"{name}(a, (unsigned)b)"), Case("l", "l", f"{name}((unsigned long)a, (long)b)"),
                  Case("d", "d", f"{name}((float)a, b)")]
    order = [f"{kind}{relation}" for kind in ("cmp", "set") for relation in ("ge", "gt", "le", "lt")]
    binary = "add sub addss subss addus subus haddu cmpeq cmpne seteq setne".split()
    binary += [name + sign for name in ["avg", "absdiff", "max", "min", "sad", *order] for sign in "su"]
    for count in "24":
        cases += calls("I", "I", 2, " ".join(f"__v{name}{count}" for name in binary))
        cases += calls("I", "I", 1, " ".join(f"__v{name}{count}" for name in ("abs", "absss", "neg", "negss")))
    cases += calls("f", "I", 1, "__float_as_int __float_as_uint") + calls("i", "f", 1, "__int_as_float __uint_as_float")
    cases += calls("d", "l", 1, "__double_as_longlong __double2hiint __double2loint") + calls("l", "d", 1, "__longlong_as_double")
    return cases + calls("i", "d", 2, "__hiloint2double")


# The errors in ulps that CUDA's programming guide states, for float and for double.
STATED = {"rsqrt": (2, 1), "rcbrt": (1, 1), "sinpi": (1, 2), "cospi": (1, 2), "erfcx": (4, 4), "erfinv": (2, 5), "erfcinv": (4, 6),
          "normcdf": (5, 5), "normcdfinv": (5, 8), "exp": (2, 1), "exp2": (2, 1), "exp10": (2, 1), "expm1": (1, 1), "log": (1, 1),
          "log2": (1, 1), "log10": (2, 1), "log1p": (1, 1), "sin": (2, 2), "cos": (2, 2), "tan": (4, 2), "tanh": (2, 1),
          "erf": (2, 2), "erfc": (4, 5)}
HOST_ULPS = 1  # the host's answer is rounded too


def math_cases():
    cases = []
    for t, f, column in (("f", "f", 0), ("d", "", 1)):
        for name, stated in STATED.items():
            cases += calls(t, t, 1, name + f, ulps=stated[column] + HOST_ULPS)
        cases += calls(t, t, 1, " ".join(name + f for name in "sqrt rint round trunc floor ceil fabs".split()))
        cases += calls(t, t, 2, f"fmod{f} copysign{f}") + calls(t, t, 3, f"fma{f}")
        lengths = [f"rhypot{f}(a, b)", f"norm3d{f}(a, b, c)", f"rnorm3d{f}(a, b, c)", f"norm4d{f}(a, b, c, a)", f"rnorm4d{f}(a, b, c, a)",
                   f"norm{f}(3, operands)", f"rnorm{f}(3, operands)", f"(sincospi{f}(a, &b, &c), b)", f"(sincospi{f}(a, &b, &c), c)"]
        cases += [Case(t, t, call, ulps=3 + HOST_ULPS) for call in lengths]
    cases += calls("f", "f", 1, "rsqrt normcdf", ulps=5 + HOST_ULPS) + calls("f", "f", 2, "fdividef")
    cases += [Case("f", "f", "(sincos(a, &b, &c), b)", ulps=3), Case("f", "f", "__fdividef(a, b)", ulps=2, absolute=2**-126)]
    # The fast functions' errors are stated for these ranges.
    cases += [Case("f", "f", f"{name}(between(a, -3, 3))", absolute=2**-21.19) for name in ("__sinf", "__cosf")]
    cases += [Case("f", "f", f"{name}(between(a, 0.5f, 2))", absolute=2**-21.41) for name in ("__logf", "__log2f", "__log10f")]
    cases += [Case("f", "f", f"{name}(between(a, -4, 4))", ulps=14) for name in ("__expf", "__exp10f")]
    return cases + [Case("f", "f", "__tanf(between(a, -1, 1))", absolute=2**-19), Case("f", "f", "__tanhf(a)", absolute=2**-11),
                    Case("f", "f", "(__sincosf(between(a, -3, 3), &b, &c), c)", absolute=2**-21.19),
                    Case("f", "f", "__powf(between(a, -1, 3), between(b, 1, 2))", absolute=2**-17)]


def float16_cases(one, word):
    two = one.upper()
    cases = calls(one, "f", 1, f"__{word}2float") + calls("f", one, 1, f"__float2{word} {each_mode(f'__float2{word}')}")
    cases += calls("d", one, 1, f"__double2{word}") + calls("i", one, 1, f"__short_as_{word} __ushort_as_{word}")
    cases += calls(one, "i", 1, f"__{word}_as_short __{word}_as_ushort __{word}2char_rz __{word}2uchar_rz __hisnan __hisinf")
    for n, name in zip("iIiIlL", ("short", "ushort", "int", "uint", "ll", "ull")):
        cases += calls(one, n, 1, each_mode(f"__{word}2{name}")) + calls(n, one, 1, each_mode(f"__{name}2{word}"))
    cases += [Case(n, one, f"{TYPES[one]}(a)") for n in "iIlLfd"] + [Case(one, n, f"({TYPES[n]})a") for n in "iIlLf"]
    cases += calls(one, two, 2, f"make_{word}2 __halves2{word}2") + calls(one, two, 1, f"__{word}2{word}2")
    cases += calls("f", two, 2, f"__floats2{word}2_rn") + calls("f", two, 1, f"__float2{word}2_rn")
    cases += [Case("f", two, f"__float22{word}2_rn(make_float2(a, b))"), Case(two, one, "a.y")] + calls(two, "F", 1, f"__{word}22float2")
    cases += calls(two, one, 1, f"__low2{word} __high2{word}") + calls(two, "f", 1, "__low2float __high2float")
    cases += calls(two, two, 1, f"__low2{word}2 __high2{word}2 __lowhigh2highlow __hisnan2")
    cases += calls(two, two, 2, f"__lows2{word}2 __highs2{word}2") + calls(two, two, 3, "__hcmadd")
    relations = [name + unordered for name in ("eq", "ne", "lt", "le", "gt", "ge") for unordered in ("", "u")]
    cases += calls(one, "i", 2, " ".join(f"__h{name}" for name in relations))
    cases += calls(two, "I", 2, " ".join(f"__hb{name}2 __h{name}2_mask" for name in relations))
    cases += calls(two, two, 2, " ".join(f"__h{name}2" for name in relations))
    for t, n in ((one, ""), (two, "2")):
        cases += calls(t, t, 2, " ".join(f"__h{name}{n}{form}" for name in ("add", "sub", "mul") for form in ("", "_rn", "_sat")))
        cases += calls(t, t, 2, f"__hmax{n} __hmin{n} __hmax{n}_nan __hmin{n}_nan") + calls(t, t, 2, f"__h{n}div", ulps=1)
        cases += calls(t, t, 3, f"__hfma{n} __hfma{n}_sat __hfma{n}_relu")
        cases += calls(t, t, 1, f"__hneg{n} __habs{n} h{n}ceil h{n}floor h{n}rint h{n}trunc")
        cases += calls(t, t, 1, " ".join(f"h{n}{name}" for name in "exp exp2 exp10 log log2 log10 sin cos tanh sqrt rsqrt rcp".split()),
                       ulps=1)
        cases += calls(t, t, 1, f"h{n}tanh_approx", absolute=2**-8 if one == "b" else 2**-10)
        cases += [Case(t, t, text) for text in ("a + b", "a - b", "a * b", "-a", "+a", "a += b", "a -= b", "a *= b", "++a", "(a--, a)")]
        cases += [Case(t, t, "a / b", ulps=1), Case(t, t, "(*cell = a, atomicAdd(cell, b), *cell)")]
        cases += [Case(t, "i", f"a {symbol} b") for symbol in ("==", "!=", "<", "<=", ">", ">=")]
        cases += [Case(t, t, "__shfl_xor_sync(~0U, a, 5)"), Case(t, t, "(__stcs(cell, a), __ldcg(cell))")]
    return cases


def float8_cases():
    cases = []
    for name in ("e4m3", "e5m2"):
        kind, one, two, four = f"__NV_{name.upper()}", f"__nv_fp8_{name}", f"__nv_fp8x2_{name}", f"__nv_fp8x4_{name}"
        sources = [("f", "float", "", "a"), ("d", "double", "", "a"), ("h", "halfraw", "", "a"), ("b", "bfloat16raw", "", "a"),
                   ("f", "float2", "x2", "make_float2(a, b)"), ("d", "double2", "x2", "make_double2(a, b)"),
                   ("H", "halfraw2", "x2", "a"), ("B", "bfloat16raw2", "x2", "a")]
        for t, source, width, value in sources:
            cases += [Case(t, "I", f"__nv_cvt_{source}_to_fp8{width}({value}, {limit}, {kind})")
                      for limit in ("__NV_NOSAT", "__NV_SATFINITE")]
        cases += [Case("I", "h", f"__half(__nv_cvt_fp8_to_halfraw(threadIdx.x, {kind}))"),
                  Case("I", "H", f"__half2(__nv_cvt_fp8x2_to_halfraw2(a, {kind}))")]
        cases += [Case(t, "I", f"{one}(a).__x") for t in "iLfdhb"]
        cases += [Case("I", t, f"({TYPES[t]})as<{one}>(threadIdx.x)") for t in "iIlfdhb"]
        cases += [Case("H", "I", f"{two}(a).__x"), Case("I", "F", f"(float2)as<{two}>(a)"), Case("B", "I", f"{four}(a, b).__x"),
                  Case("f", "I", f"{four}(make_float4(a, b, c, a)).__x"), Case("I", "f", f"((float4)as<{four}>(a)).w")]
    return cases


def memory_cases():
    cases = []
    for name, types in (("Add", "iILd"), ("Sub", "iI"), ("Exch", "iLf"), ("Min", "iIlL"), ("Max", "iIlL"), ("And", "IL"), ("Or", "IL"),
                        ("Xor", "IL"), ("Inc", "I"), ("Dec", "I"), ("CAS", "iL")):
        operands = "b, c" if name == "CAS" else "b"
        cases += [Case(t, t, f"(*cell = a, atomic{name}({'cell, ' + operands}), *cell)") for t in types]
        cases += [Case(types[0], types[0], f"(*cell = a, atomic{name}{scope}(cell, {operands}) ^ *cell)")
                  for scope in ("_block", "_system")]
    # In global memory, NVIDIA flushes the subnormals of this one operation.
    cases.append(Case("f", "f", "(*cell = a, atomicAdd(cell, b), *cell)", ulps=1, absolute=2**-125))
    cases += [Case("L", "L", f"({store}(cell, a), {load}(cell))")
              for store, load in (("__stwb", "__ldca"), ("__stcg", "__ldcg"), ("__stcs", "__ldcs"),
                                  ("__stwt", "__ldcv"), ("__stwb", "__ldlu"))]
    return cases + [Case("i", "i", "__ldg((const int *)column)"), Case("i", "i", "through_shared_address(a)"),
                    Case("i", "i", "__cvta_global_to_generic(__cvta_generic_to_global(cell)) == cell"),
                    Case("i", "i", "(__threadfence(), __threadfence_block(), __threadfence_system(), __nanosleep(9), clock64() > 0)")]


def warp_cases():
    texts = [f"{name}(~0U, a, {by}, {width})" for width in (32, 8) for name, by in (
        ("__shfl_sync", "b"), ("__shfl_up_sync", 3), ("__shfl_down_sync", 3), ("__shfl_xor_sync", 11))]
    texts += [f"{name}(~0U, threadIdx.x < 80 && (a | 4) > -9)" for name in ("__ballot_sync", "__any_sync", "__all_sync", "__uni_sync")]
    texts += [f"{name}(a & 1)" for name in ("__syncthreads_count", "__syncthreads_and", "__syncthreads_or")]
    texts += [f"__reduce_{name}_sync({mask}, {value})" for name in ("add", "min", "max", "and", "or", "xor")
              for mask, value in (("~0U", "(unsigned)a"), ("0xffU << (threadIdx.x & 24)", "a" if name in "add min max" else "(unsigned)a"))]
    texts += ["__match_any_sync(~0U, a & 7)", "__match_all_sync(~0U, threadIdx.x / 48, &b) + b", "(__syncwarp(), __activemask())",
              "block.thread_rank() + block.size() + block.thread_index().x + block.group_dim().x",
              "cg::this_grid().thread_rank() % 256", "cg::tiled_partition(block, 4).thread_rank()"]
    for group in ("warp", "octet", "odd"):
        texts += [f"{group}.{call}" for call in ("size()", "thread_rank()", "shfl(a, 0)", "shfl_up(a, 2)", "shfl_down(a, 2)", "any(a < -9)",
                                                 "all(a != 0)", "ballot(a & 2)", "match_any(a & 6)",
                                                 "meta_group_rank()", "meta_group_size()")]
        texts += [f"cg::reduce({group}, a, cg::{name}<int>())" for name in ("plus", "less", "greater", "bit_and", "bit_or", "bit_xor")]
        texts += [f"cg::inclusive_scan({group}, a & 255)", f"cg::exclusive_scan({group}, a & 255)"]
    texts += ["octet.shfl_xor(a, 3)", "cg::labeled_partition(warp, a & 3).thread_rank()", "cg::this_thread().size()",
              "(cg::sync(warp), cg::coalesced_threads().thread_rank())", "cg::group_size(octet) + cg::thread_rank(octet)"]
    sums = [Case("f", "f", f"cg::reduce({group}, a, cg::plus<float>())") for group in ("warp", "octet")]
    return [Case("i", "i", text) for text in texts] + sums + [Case("d", "d", "__shfl_down_sync(~0U, a, 1)")]


def all_cases():
    return (rounding_cases() + integer_cases() + math_cases() + float16_cases("h", "half") + float16_cases("b", "bfloat16")
            + float8_cases() + memory_cases() + warp_cases())


def noise(*seed):
    """64 random bits, the same with every Python."""
    return int.from_bytes(hashlib.sha256(repr(seed).encode()).digest()[:8], "little")


def encode(kind, value):
    if kind == "b":
        return encode("f", value) >> 16
    try:
        return int.from_bytes(struct.pack("<" + {"h": "e"}.get(kind, kind), value), "little")
    except OverflowError:
        return encode(kind, math.copysign(math.inf, value))


def decode(kind, word):
    if kind == "b":
        return decode("f", word << 16)
    code = "<" + {"h": "e"}.get(kind, kind)
    return struct.unpack(code, word.to_bytes(struct.calcsize(code), "little"))[0]


@functools.lru_cache
def edges(kind):
    """Ten values that every other of them meets, and some more."""
    if kind in "iIlL":
        top = 1 << (31 if kind in "iI" else 63)
        more = [2049, 2051, 65519, 65520, 257, 2**24 + 1, 2**24 + 3, 2**53 + 1, 2**24 + 2**16 + 1, 0x7F80FF01, 0x80007FFF, 0x80808080, 33]
        return [[value % (2 * top) for value in group] for group in ([0, 1, -1, 2, 31, 32, top - 1, top, top + 1, 0x7F7F8080],
                                                                      more + [-value for value in more])]
    infinity = encode(kind, math.inf)
    special = [encode(kind, value) for value in (0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan)]
    special += [1, infinity - 1, encode(kind, 0.1)]
    more = [0.5, 1.5, 2.5, 127.5, 255.5, 448, 464, 465, 57344, 61440, 65504, 65520, 32767.5, 2**31, 2**32, 2**63, 2**64, 2**-9, 2**-10,
            2**-14, 2**-17, 2**-25, 2**-126, 1 + 2**-11, 1 + 2**-11 + 2**-40, 1 + 2**-8, 1 + 2**-8 + 2**-40, 1 + 2**-24, 1.0625, 1 - 2**-24]
    return special, [encode(kind, sign * value) for value in more for sign in (1.0, -1.0)]


def operand(kind, column, sample):
    if kind in "HB":
        return operand(kind.lower(), column, sample) | operand(kind.lower(), (column + 1) % 3, SAMPLES - 1 - sample) << 16
    special, more = edges(kind)
    bits = noise(kind, column, sample)
    if sample < 100:
        return special[(sample // 10, sample % 10, bits % 10)[column]]
    if sample < 160:
        return more[(sample if column == 0 else bits) % len(more)]
    if kind in LAYOUTS and sample < 232:
        return encode(kind, (bits / 2**63 - 1) * 4 ** (bits % 3))
    return bits % 2 ** (1 + sum(LAYOUTS[kind]) if kind in LAYOUTS else 32 if kind in "iI" else 64)


PROLOGUE = """
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
namespace cg = cooperative_groups;
typedef unsigned long long word;

template <class To, class From> __device__ To as(From from) {
    To to = To();
    __builtin_memcpy((void *)&to, (const void *)&from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}
__device__ float between(float seed, float low, float high) { return low + (__float_as_uint(seed) % 4093) * (high - low) / 4096; }
__device__ int through_shared_address(int value) {
    __shared__ int cells[256];
    cells[threadIdx.x] = value;
    __syncthreads();
    return *(int *)__cvta_shared_to_generic((unsigned)__cvta_generic_to_shared(cells) + 4 * (threadIdx.x ^ 1));
}
#define OPERANDS(T) \\
    T a = as<T>(column[0]), b = as<T>(column[256]), c = as<T>(column[512]), operands[] = {a, b, c}, *cell = (T *)out; \\
    (void)operands; (void)cell;
#define block cg::this_thread_block()
#define warp cg::tiled_partition<32>(block)
#define octet cg::tiled_partition<8>(warp)
#define odd cg::binary_partition(warp, a & 1)
"""

PROGRAM = """
#include "demo.h"
#include "expect.h"
/* app DEVICE CASES: reads the file `operands`, and writes the file `answers`. */
int main(int argc, char **argv) {
    static unsigned long long operands[1 << 13], answers[1 << 19];
    kiln_device *device;
    void *in, *out;
    EXPECT(argc == 3);
    kiln_launch_config launch = shape((uint32_t)atoi(argv[2]), 256);
    FILE *from = fopen("operands", "rb"), *to = fopen("answers", "wb");
    EXPECT(from && to && fread(operands, 1, sizeof operands, from) && launch.grid.x * 256 <= 1 << 19);
    OK(kiln_device_open(argv[1], &device));
    OK(kiln_alloc(device, sizeof operands, &in));
    OK(kiln_alloc(device, sizeof answers, &out));
    OK(kiln_copy_to_device(device, in, operands, sizeof operands));
    OK(demo_answer(device, &launch, in, out));
    OK(kiln_copy_to_host(device, answers, out, sizeof answers));
    EXPECT(fwrite(answers, 8 * 256, launch.grid.x, to) == launch.grid.x && fclose(to) == 0);
    return 0;
}
"""


def source(cases):
    """Block N answers case N, and each of its threads one sample."""
    functions = [f"static __device__ __noinline__ word case{number}(const word *column, word *out) {{ OPERANDS({TYPES[case.operand]}) "
                 f"{TYPES[case.result]} result = ({case.expression}); return as<word>(result); }}\n" for number, case in enumerate(cases)]
    branches = [f"    case {number}: *out = case{number}(in + {OPERANDS.index(case.operand) * 3 * SAMPLES}, out); break;\n"
                for number, case in enumerate(cases)]
    return (f"{PROLOGUE}{''.join(functions)}__global__ void answer(const word *in, word *out) {{\n    in += threadIdx.x;\n"
            f"    out += blockIdx.x * {SAMPLES} + threadIdx.x;\n    switch (blockIdx.x) {{\n{''.join(branches)}    }}\n}}\n")


def build(project, cases, target, settings=""):
    project.library({"k.cu": source(cases)}, target, settings).make()
    words = [operand(kind, column, sample) for kind in OPERANDS for column in range(3) for sample in range(SAMPLES)]
    project.write("operands", struct.pack(f"<{len(words)}Q", *words))
    return project.link(project.write("app.c", PROGRAM))


def read_answers(path, cases):
    data = path.read_bytes()
    return {case.key: struct.unpack_from(f"<{SAMPLES}Q", data, 8 * SAMPLES * number) for number, case in enumerate(cases)}


def answers(project, cases, target, device, settings=""):
    project.run(build(project, cases, target, settings), device, len(cases))
    return read_answers(project / "answers", cases)


def write_recording(found):
    lines = [f"{key}\t{' '.join(f'{word:x}' for word in words)}\n" for key, words in found.items()]
    RECORDING.write_bytes(lzma.compress("".join(lines).encode(), preset=9 | lzma.PRESET_EXTREME))


def read_recording():
    lines = (line.split("\t") for line in lzma.decompress(RECORDING.read_bytes()).decode().splitlines())
    return {key: [int(word, 16) for word in words.split()] for key, words in lines}


def agrees(case, kind, got, wanted):
    """Any NaN stands for any other, since CUDA leaves most payloads open."""
    if got == wanted or kind in "iIlL":
        return got == wanted
    if kind in "HBF":
        width = 32 if kind == "F" else 16
        return all(agrees(case, kind.lower(), got >> shift & (1 << width) - 1, wanted >> shift & (1 << width) - 1) for shift in (0, width))
    x, y = decode(kind, got), decode(kind, wanted)
    if math.isnan(x) or math.isnan(y):
        return math.isnan(x) and math.isnan(y)
    return abs(got - wanted) <= case.ulps or (case.absolute > 0 and abs(x - y) <= case.absolute)


def differences(cases, found):
    """One line for each case whose answers are not the recorded ones."""
    recorded, lines = read_recording(), []
    for case in cases:
        wrong = [(sample, got, wanted) for sample, (got, wanted) in enumerate(zip(found[case.key], recorded[case.key]))
                 if not agrees(case, case.result, got, wanted)]
        if wrong:
            sample, got, wanted = wrong[0]
            operands = ", ".join(hex(operand(case.operand, column, sample)) for column in range(3))
            lines.append(f"{case.key}: {len(wrong)} wrong; for {operands} got {got:#x}, NVIDIA {wanted:#x}")
    return lines
