#include "store.h"

#include <math.h>

/* An array of one element converts to a number, but passing one is a slip, and on a GPU a wait. */
static bool expect_no_array(const slot *self, const char *takes, PyObject *value) {
    const producer *from = producer_of(value);
    if (!from)
        return false;
    return from->protocol == PROTOCOL_NONE ? true : refuse_type(self, takes, value);
}

static void put_bits(const slot *self, uint64_t bits, char *out) {
    if (self->first_bit == 0 && self->width == self->size * 8) {
        memcpy(out, &bits, self->size);
        return;
    }
    for (unsigned i = 0; i < self->width; i++) {
        unsigned place = self->first_bit + i;
        out[place / 8] = (char)(out[place / 8] | (char)((bits >> i & 1) << place % 8));
    }
}

static bool store_in_range(const slot *self, PyObject *number, char *out) {
    uint64_t most = UINT64_MAX >> (64 - self->width) >> self->is_signed;
    long long least = self->is_signed ? -(long long)most - 1 : 0;
    int overflow;
    long long small = PyLong_AsLongLongAndOverflow(number, &overflow);
    uint64_t bits = (uint64_t)small;
    bool fits = !overflow && small >= least && (small < 0 || bits <= most);
    if (overflow > 0 && most == UINT64_MAX) {
        bits = PyLong_AsUnsignedLongLong(number);
        fits = !PyErr_Occurred();
        PyErr_Clear();
    }
    if (!fits)
        return RAISE(PyExc_ValueError, "%U takes %lld to %llu, and %S is out of that range",
                     self->label, least, (unsigned long long)most, number);
    put_bits(self, bits, out);
    return true;
}

bool store_integer(const slot *self, PyObject *value, char *out, held_arrays *held) {
    (void)held;
    if (PyLong_CheckExact(value))
        return store_in_range(self, value, out);
    if (!expect_no_array(self, "an integer", value))
        return false;
    PyObject *number = PyNumber_Index(value);
    if (!number) {
        PyErr_Clear();
        return refuse_type(self, "an integer", value);
    }
    bool stored = store_in_range(self, number, out);
    Py_DECREF(number);
    return stored;
}

bool store_bool(const slot *self, PyObject *value, char *out, held_arrays *held) {
    PyObject *plain = PyLong_Check(value) ? Py_NewRef(value) : frameworks_call("plain_bool", value);
    if (!plain)
        return false;
    bool stored = PyLong_Check(plain) ? store_integer(self, plain, out, held)
                                      : refuse_type(self, "a bool", value);
    Py_DECREF(plain);
    return stored;
}

static bool refuse_range(const slot *self, PyObject *value) {
    return RAISE(PyExc_ValueError, "%U cannot hold %R, which is out of its range", self->label,
                 value);
}

static bool read_real(const slot *self, PyObject *value, double *out) {
    if (!PyFloat_CheckExact(value) && !expect_no_array(self, "a number", value))
        return false;
    *out = PyFloat_AsDouble(value);
    if (*out != -1 || !PyErr_Occurred())
        return true;
    bool too_large = PyErr_ExceptionMatches(PyExc_OverflowError);
    PyErr_Clear();
    return too_large ? refuse_range(self, value) : refuse_type(self, "a number", value);
}

/* Rounds to the nearest 16-bit float that has `fraction_bits`, ties to even. */
static bool store_narrow(const slot *self, PyObject *value, int fraction_bits, char *out) {
    double real;
    if (!read_real(self, value, &real))
        return false;
    unsigned infinity = 0x7fffU >> fraction_bits << fraction_bits, magnitude = 0;
    int least_exponent = 2 - (1 << (14 - fraction_bits));
    if (isnan(real)) {
        magnitude = 0x7fff;
    } else if (isinf(real)) {
        magnitude = infinity;
    } else if (real != 0) {
        int exponent = ilogb(real) > least_exponent ? ilogb(real) : least_exponent;
        /* The leading 1, and a carry out of the fraction, both add to the exponent's field. */
        magnitude = ((unsigned)(exponent - least_exponent) << fraction_bits) +
                    (unsigned)nearbyint(scalbn(fabs(real), fraction_bits - exponent));
        if (magnitude >= infinity)
            return refuse_range(self, value);
    }
    uint16_t bits = (uint16_t)(magnitude | (signbit(real) ? 0x8000 : 0));
    memcpy(out, &bits, sizeof bits);
    return true;
}

bool store_bfloat(const slot *self, PyObject *value, char *out, held_arrays *held) {
    (void)held;
    return store_narrow(self, value, 7, out);
}

bool store_float(const slot *self, PyObject *value, char *out, held_arrays *held) {
    (void)held;
    double real;
    if (self->size == sizeof(uint16_t))
        return store_narrow(self, value, 10, out);
    if (!read_real(self, value, &real))
        return false;
    float single = (float)real;
    if (self->size == sizeof real)
        memcpy(out, &real, sizeof real);
    else if (isinf(single) && !isinf(real))
        return refuse_range(self, value);
    else
        memcpy(out, &single, sizeof single);
    return true;
}
