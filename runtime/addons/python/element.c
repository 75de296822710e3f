#include "element.h"

#include <string.h>

static const struct {
    const char *name;
    unsigned code, bits;
} elements[] = {
    [ELEMENT_UNKNOWN] = {.name = "unknown"},
    [ELEMENT_RECORD] = {.name = "record"},
    {.name = "float32", .code = kDLFloat, .bits = 32},
    {.name = "float16", .code = kDLFloat, .bits = 16},
    {.name = "bfloat16", .code = kDLBfloat, .bits = 16},
    {.name = "float64", .code = kDLFloat, .bits = 64},
    {.name = "int32", .code = kDLInt, .bits = 32},
    {.name = "int64", .code = kDLInt, .bits = 64},
    {.name = "int16", .code = kDLInt, .bits = 16},
    {.name = "int8", .code = kDLInt, .bits = 8},
    {.name = "uint8", .code = kDLUInt, .bits = 8},
    {.name = "uint16", .code = kDLUInt, .bits = 16},
    {.name = "uint32", .code = kDLUInt, .bits = 32},
    {.name = "uint64", .code = kDLUInt, .bits = 64},
    {.name = "bool", .code = kDLBool, .bits = 8},
    {.name = "complex32", .code = kDLComplex, .bits = 32},
    {.name = "complex64", .code = kDLComplex, .bits = 64},
    {.name = "complex128", .code = kDLComplex, .bits = 128},
    {.name = "float8_e4m3fn", .code = kDLFloat8_e4m3fn, .bits = 8},
    {.name = "float8_e4m3fnuz", .code = kDLFloat8_e4m3fnuz, .bits = 8},
    {.name = "float8_e5m2", .code = kDLFloat8_e5m2, .bits = 8},
    {.name = "float8_e5m2fnuz", .code = kDLFloat8_e5m2fnuz, .bits = 8},
    {.name = "float8_e8m0fnu", .code = kDLFloat8_e8m0fnu, .bits = 8},
};

enum { ELEMENT_COUNT = sizeof elements / sizeof *elements };
_Static_assert(ELEMENT_COUNT <= 32, "a set of elements is a 32-bit mask");

static unsigned find(unsigned code, size_t bits) {
    for (unsigned i = 0; bits && i < ELEMENT_COUNT; i++)
        if (elements[i].code == code && elements[i].bits == bits)
            return i;
    return ELEMENT_UNKNOWN;
}

unsigned element_of_dlpack(DLDataType type) {
    return type.lanes == 1 ? find(type.code, type.bits) : ELEMENT_UNKNOWN;
}

unsigned element_of_format(const char *format, size_t item_size) {
    if (!format)
        format = "B";
    if (*format == '@' || *format == '=' || *format == '<' || *format == '^')
        format++;
    if (*format == 'T')
        return ELEMENT_RECORD;
    if (*format == 'Z')
        return find(kDLComplex, item_size * 8);
    if (!*format || format[1])
        return ELEMENT_UNKNOWN;
    if (strchr("efd", *format))
        return find(kDLFloat, item_size * 8);
    if (strchr("bhilqn", *format))
        return find(kDLInt, item_size * 8);
    if (strchr("BHILQNPc", *format))
        return find(kDLUInt, item_size * 8);
    return *format == '?' ? find(kDLBool, item_size * 8) : ELEMENT_UNKNOWN;
}

unsigned element_named(const char *name) {
    for (unsigned i = 0; i < ELEMENT_COUNT; i++)
        if (strcmp(elements[i].name, name) == 0)
            return i;
    return ELEMENT_UNKNOWN;
}

const char *element_name(unsigned element) {
    return elements[element].name;
}
