/* HIP's vectors have arithmetic, element by element. These are templates, so that a source's own
 * operators for CUDA's vectors win. */
#pragma once

namespace kiln_host {

template <class Value, class... Candidates> struct is_among : std::false_type {};
template <class Value, class First, class... Rest>
struct is_among<Value, First, Rest...>
    : std::integral_constant<bool, std::is_same<Value, First>::value ||
                                       is_among<Value, Rest...>::value> {};

#define KILN_WIDTHS(name) \
    name##1, name##2, name##3, name##4, u##name##1, u##name##2, u##name##3, u##name##4
template <class Vector>
using element_of = typename std::enable_if<
    is_among<Vector, KILN_WIDTHS(char), KILN_WIDTHS(short), KILN_WIDTHS(int), KILN_WIDTHS(long),
             KILN_WIDTHS(longlong), float1, float2, float3, float4, double1, double2, double3,
             double4>::value,
    decltype(Vector::x)>::type;
#undef KILN_WIDTHS

template <class Vector, class Value = element_of<Vector>>
inline Vector splat(element_of<Vector> value) {
    Vector all;
    for (size_t i = 0; i < sizeof all / sizeof(Value); i++)
        ((Value *)&all)[i] = value;
    return all;
}

} // namespace kiln_host

// clang-format off
#define KILN_VECTOR template <class Vector, class Value = kiln_host::element_of<Vector>> inline
#define KILN_OPERATOR(symbol)                                                                      \
    KILN_VECTOR Vector operator symbol(Vector a, const Vector &b) {                                \
        for (size_t i = 0; i < sizeof a / sizeof(Value); i++)                                      \
            ((Value *)&a)[i] symbol##= ((const Value *)&b)[i];                                     \
        return a;                                                                                  \
    }                                                                                              \
    KILN_VECTOR Vector operator symbol(Vector a, kiln_host::element_of<Vector> b) { return a symbol kiln_host::splat<Vector>(b); } \
    KILN_VECTOR Vector operator symbol(kiln_host::element_of<Vector> a, Vector b) { return kiln_host::splat<Vector>(a) symbol b; } \
    KILN_VECTOR Vector &operator symbol##=(Vector &a, const Vector &b) { return a = a symbol b; }  \
    KILN_VECTOR Vector &operator symbol##=(Vector &a, kiln_host::element_of<Vector> b) { return a = a symbol b; }
KILN_OPERATOR(+) KILN_OPERATOR(-) KILN_OPERATOR(*) KILN_OPERATOR(/) KILN_OPERATOR(%)
KILN_OPERATOR(&) KILN_OPERATOR(|) KILN_OPERATOR(^) KILN_OPERATOR(<<) KILN_OPERATOR(>>)
KILN_VECTOR Vector operator-(Vector a) { return a * Value(-1); }
KILN_VECTOR bool operator==(const Vector &a, const Vector &b) {
    for (size_t i = 0; i < sizeof a / sizeof(Value); i++)
        if (((const Value *)&a)[i] != ((const Value *)&b)[i])
            return false;
    return true;
}
KILN_VECTOR bool operator!=(const Vector &a, const Vector &b) { return !(a == b); }
// clang-format on
#undef KILN_OPERATOR
#undef KILN_VECTOR
