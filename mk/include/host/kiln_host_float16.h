/* What __half and __nv_bfloat16 share: 16 bits of storage, with arithmetic done in float. That is
 * exact for one operation, as float has more than twice their precision. */
#pragma once

#define KILN_FLOAT16(Type, encode, decode)                                                      \
    struct Type {                                                                               \
        unsigned short x;                                                                       \
        Type() = default;                                                                       \
        template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type> \
        Type(T value) : x(encode((float)value)) {}                                              \
        operator float() const { return decode(x); }                                            \
    };                                                                                          \
    KILN_FLOAT16_OPERATOR(Type, +, __hadd)                                                      \
    KILN_FLOAT16_OPERATOR(Type, -, __hsub)                                                      \
    KILN_FLOAT16_OPERATOR(Type, *, __hmul)                                                      \
    KILN_FLOAT16_OPERATOR(Type, /, __hdiv)                                                      \
    inline Type __hfma(Type a, Type b, Type c) {                                                \
        return fmaf(a, b, c);                                                                   \
    }                                                                                           \
    inline Type __hmax(Type a, Type b) {                                                        \
        return fmaxf(a, b);                                                                     \
    }                                                                                           \
    inline Type __hmin(Type a, Type b) {                                                        \
        return fminf(a, b);                                                                     \
    }

#define KILN_FLOAT16_OPERATOR(Type, symbol, name)      \
    inline Type name(Type a, Type b) {                 \
        return (float)a symbol(float) b;               \
    }                                                  \
    inline Type operator symbol(Type a, Type b) {      \
        return name(a, b);                             \
    }                                                  \
    inline Type &operator symbol##=(Type &a, Type b) { \
        return a = name(a, b);                         \
    }
