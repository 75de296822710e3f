/* A 16-bit float and a pair of them, where no vendor's header has usable ones. See float16.h. */

#define KILN_ONE_RAW KILN_PASTE(KILN_ONE, _raw, )
#define KILN_TWO_RAW KILN_PASTE(KILN_TWO, _raw, )

struct alignas(2) KILN_ONE_RAW {
    unsigned short x;
};

struct alignas(4) KILN_TWO_RAW {
    unsigned short x, y;
};

struct alignas(2) KILN_ONE {
    unsigned short __x;

    KILN_ONE() = default;
    KILN_INLINE constexpr KILN_ONE(const KILN_ONE_RAW &raw) : __x(raw.x) {}
    KILN_INLINE operator KILN_ONE_RAW() const { return {__x}; }

    template <class Value, class = kiln_portable::if_number<Value>>
    KILN_INLINE KILN_ONE(Value value) : __x(kiln_portable::nearest<KILN_BITS>(value)) {}
    KILN_INLINE operator float() const { return KILN_BITS::widen(__x); }
    template <class Value, class = kiln_portable::if_integer<Value>>
    KILN_INLINE explicit operator Value() const {
        return kiln_portable::to_integer<Value>(kiln_portable::rounding::rz, KILN_BITS::widen(__x));
    }
};

struct alignas(4) KILN_TWO {
    KILN_ONE x, y;

    KILN_TWO() = default;
    KILN_INLINE constexpr KILN_TWO(const KILN_ONE &low, const KILN_ONE &high) : x(low), y(high) {}
    KILN_INLINE KILN_TWO(const KILN_TWO_RAW &raw)
        : x(KILN_ONE_RAW{raw.x}), y(KILN_ONE_RAW{raw.y}) {}
    KILN_INLINE operator KILN_TWO_RAW() const { return {x.__x, y.__x}; }
};

#undef KILN_ONE_RAW
#undef KILN_TWO_RAW
