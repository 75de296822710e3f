/* Warp functions that are built from a target's shuffles and ballots. The includer defines
 * KILN_LANES, the type of a ballot, and KILN_PREFERENCE. On AMD this is included a second time for
 * a source that asks for the true wavefront size: see kiln_cuda_on_hip.h. */

template <class Value>
KILN_PREFERENCE __device__ inline KILN_LANES __match_any_sync(unsigned long long mask,
                                                              Value value) {
    auto word = kiln_portable::bits<kiln_portable::word_of<sizeof(Value)>>(value);
    KILN_LANES equals = 0;
    for (KILN_LANES left = __ballot_sync(mask, 1); left;) {
        bool equal = __shfl_sync(mask, word, __builtin_ctzll(left)) == word;
        KILN_LANES group = __ballot_sync(mask, equal);
        equals = equal ? group : equals;
        left &= ~group;
    }
    return equals;
}

template <class Value>
KILN_PREFERENCE __device__ inline KILN_LANES __match_all_sync(unsigned long long mask, Value value,
                                                              int *out_all) {
    KILN_LANES present = __ballot_sync(mask, 1);
    *out_all = __match_any_sync(mask, value) == present;
    return *out_all ? present : 0;
}

template <int = 0>
KILN_PREFERENCE __device__ inline int __uni_sync(unsigned long long mask, int predicate) {
    return __any_sync(mask, predicate) == __all_sync(mask, predicate);
}

/* A whole warp takes a butterfly's five steps, and any other set of lanes one step a lane. */
#define KILN_REDUCE(name, Type, result)                                                \
    template <class Value = Type>                                                      \
    KILN_PREFERENCE __device__ inline Type name(unsigned long long mask, Type value) { \
        auto combine = [](Value a, Value b) { return (Value)(result); };               \
        KILN_LANES present = __ballot_sync(mask, 1);                                   \
        Value own = value;                                                             \
        if (present == (KILN_LANES)~0ULL) {                                            \
            for (int distance = 4 * sizeof present; distance; distance /= 2)           \
                own = combine(own, __shfl_xor_sync(mask, own, distance));              \
            return own;                                                                \
        }                                                                              \
        Value total = __shfl_sync(mask, own, __builtin_ctzll(present));                \
        while (present &= present - 1)                                                 \
            total = combine(total, __shfl_sync(mask, own, __builtin_ctzll(present)));  \
        return total;                                                                  \
    }
// clang-format off
KILN_REDUCE(__reduce_add_sync, int, (unsigned)a + b)
KILN_REDUCE(__reduce_min_sync, int, b < a ? b : a)
KILN_REDUCE(__reduce_max_sync, int, b > a ? b : a)
KILN_REDUCE(__reduce_add_sync, unsigned, a + b)
KILN_REDUCE(__reduce_min_sync, unsigned, b < a ? b : a)
KILN_REDUCE(__reduce_max_sync, unsigned, b > a ? b : a)
KILN_REDUCE(__reduce_and_sync, unsigned, a & b)
KILN_REDUCE(__reduce_or_sync, unsigned, a | b)
KILN_REDUCE(__reduce_xor_sync, unsigned, a ^ b)
// clang-format on
#undef KILN_REDUCE
#undef KILN_LANES
#undef KILN_PREFERENCE
