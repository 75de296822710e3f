/* HIP's vectors have arithmetic, element by element. These are templates, so that a source's own
 * operators for CUDA's vectors win. */
#pragma once

namespace kiln_host {

template <class T, class... Candidates> struct is_among : std::false_type {};
template <class T, class First, class... Rest>
struct is_among<T, First, Rest...>
    : std::integral_constant<bool, std::is_same<T, First>::value || is_among<T, Rest...>::value> {};

#define KILN_WIDTHS(name) \
    name##1, name##2, name##3, name##4, u##name##1, u##name##2, u##name##3, u##name##4
template <class Vector>
using element_of = typename std::enable_if<
    is_among<Vector, KILN_WIDTHS(char), KILN_WIDTHS(short), KILN_WIDTHS(int), KILN_WIDTHS(long),
             KILN_WIDTHS(longlong), float1, float2, float3, float4, double1, double2, double3,
             double4>::value,
    decltype(Vector::x)>::type;
#undef KILN_WIDTHS

template <class Vector, class T = element_of<Vector>>
inline Vector splat(element_of<Vector> value) {
    Vector all;
    for (size_t i = 0; i < sizeof all / sizeof(T); i++)
        ((T *)&all)[i] = value;
    return all;
}

} // namespace kiln_host

// clang-format off
#define KILN_VECTOR template <class V, class T = kiln_host::element_of<V>> inline
#define KILN_OPERATOR(symbol)                                                                     \
    KILN_VECTOR V operator symbol(V a, const V &b) {                                              \
        for (size_t i = 0; i < sizeof a / sizeof(T); i++)                                         \
            ((T *)&a)[i] symbol##= ((const T *)&b)[i];                                            \
        return a;                                                                                 \
    }                                                                                             \
    KILN_VECTOR V operator symbol(V a, kiln_host::element_of<V> b) { return a symbol kiln_host::splat<V>(b); } \
    KILN_VECTOR V operator symbol(kiln_host::element_of<V> a, V b) { return kiln_host::splat<V>(a) symbol b; } \
    KILN_VECTOR V &operator symbol##=(V &a, const V &b) { return a = a symbol b; }                \
    KILN_VECTOR V &operator symbol##=(V &a, kiln_host::element_of<V> b) { return a = a symbol b; }
KILN_OPERATOR(+) KILN_OPERATOR(-) KILN_OPERATOR(*) KILN_OPERATOR(/) KILN_OPERATOR(%)
KILN_OPERATOR(&) KILN_OPERATOR(|) KILN_OPERATOR(^) KILN_OPERATOR(<<) KILN_OPERATOR(>>)
KILN_VECTOR V operator-(V a) { return a * T(-1); }
KILN_VECTOR bool operator==(const V &a, const V &b) {
    for (size_t i = 0; i < sizeof a / sizeof(T); i++)
        if (((const T *)&a)[i] != ((const T *)&b)[i])
            return false;
    return true;
}
KILN_VECTOR bool operator!=(const V &a, const V &b) { return !(a == b); }
// clang-format on
#undef KILN_OPERATOR
#undef KILN_VECTOR
