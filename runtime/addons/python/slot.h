/* A slot is a parameter, or a field within one: where its bytes go, and what it takes.
 * kiln/_slots.py makes slots from a kernel's declared types. */
#ifndef PYTHON_SLOT_H
#define PYTHON_SLOT_H

#include "held.h"

typedef struct slot slot;

/* Checks `value` and writes it at `out`, the slot's own place within its parameter. */
typedef bool slot_writer(const slot *self, PyObject *value, char *out, held_arrays *held);

struct slot {
    PyObject base;
    slot_writer *write;
    PyObject *name;  /* "x" */
    PyObject *label; /* "saxpy: parameter 'x' (const float *)", which starts every message */
    size_t offset, size;
    unsigned first_bit, width; /* an integer's bits, counted from `offset` */
    bool is_signed;

    /* For a pointer. */
    uint32_t elements;  /* a bit for each element type that it takes, or 0 for all */
    PyObject *wanted;   /* those in words */
    size_t item, align; /* of what it points at */
    bool writes;

    /* A pointer's check of a record array's fields; a composite's value -> [(slot, value)]. */
    PyObject *helper;
};

#endif
