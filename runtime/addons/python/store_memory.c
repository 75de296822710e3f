#include "store.h"

#include "device.h"
#include "element.h"
#include "errors.h"

static bool check_element(const slot *self, const array *view) {
    if (self->elements && !(self->elements >> view->element & 1))
        return RAISE(PyExc_TypeError, "%U takes an array of %U, not of %s", self->label,
                     self->wanted,
                     view->element == ELEMENT_UNKNOWN ? "this element type or byte order"
                                                      : element_name(view->element));
    if (view->element != ELEMENT_RECORD || self->helper == Py_None)
        return true;
    PyObject *checked = PyObject_CallFunction(self->helper, "OK", view->object,
                                              (unsigned long long)view->item_size);
    Py_XDECREF(checked);
    return checked != NULL;
}

static bool check_memory(const slot *self, const array *view) {
    if (!view->contiguous)
        return RAISE(PyExc_ValueError,
                     "%U takes a contiguous array in row-major order; pass a contiguous copy",
                     self->label);
    if (view->read_only && self->writes)
        return RAISE(PyExc_ValueError,
                     "%U is not const, and the array is read-only; pass a writable array, or "
                     "declare the pointer const",
                     self->label);
    if (view->bytes && (uintptr_t)view->data & (self->align - 1))
        return RAISE(PyExc_ValueError, "%U must be aligned to %zu bytes, and the array is at %p",
                     self->label, self->align, view->data);
    if (self->item > view->item_size && view->bytes % self->item)
        return RAISE(PyExc_ValueError,
                     "%U points at items of %zu bytes, and the array's %llu bytes are not a whole "
                     "number of them",
                     self->label, self->item, (unsigned long long)view->bytes);
    return true;
}

static bool agree_on_device(const slot *self, DLDevice where, held_arrays *held) {
    /* Every device reaches pinned memory. */
    if (device_equal(where, held->device) || where.device_type == kDLCUDAHost ||
        where.device_type == kDLROCMHost)
        return true;
    if (!device_is_known(where))
        return RAISE(PyExc_ValueError, "%U is on %s, where kiln runs no kernels", self->label,
                     device_name(where).text);
    if (held->chosen_by)
        return RAISE(PyExc_ValueError, "%U is on %s, and '%U' is on %s; move them to one device",
                     self->label, device_name(where).text, held->chosen_by,
                     device_name(held->device).text);
    if (held->device.device_type)
        return RAISE(PyExc_ValueError, "%U is on %s, and the call asks for device %s", self->label,
                     device_name(where).text, device_name(held->device).text);
    held->device = where;
    held->chosen_by = self->name;
    return true;
}

bool store_pointer(const slot *self, PyObject *value, char *out, held_arrays *held) {
    if (value == Py_None) /* the bytes start as zeros */
        return true;
    const producer *from = producer_of(value);
    if (!from)
        return false;
    if (from->protocol == PROTOCOL_ADDRESS)
        return store_bytes(self, value, out, held);
    if (!producer_makes_arrays(from))
        return refuse_type(self, "an array, None or a ctypes.c_void_p", value);
    const array *view = held_add(held, value, from);
    if (!view) {
        raise_in_context(PyExc_ValueError, self->label, "cannot reach the array's memory");
        return false;
    }
    if (!check_element(self, view) || !check_memory(self, view))
        return false;
    memcpy(out, &view->data, sizeof view->data);
    return agree_on_device(self, view->device, held);
}

bool store_bytes(const slot *self, PyObject *value, char *out, held_arrays *held) {
    (void)held;
    Py_buffer buffer;
    if (PyObject_GetBuffer(value, &buffer, PyBUF_SIMPLE) < 0) {
        PyErr_Clear();
        return refuse_type(self, "a bytes-like object", value);
    }
    size_t size = (size_t)buffer.len;
    if (size == self->size)
        memcpy(out, buffer.buf, size);
    PyBuffer_Release(&buffer);
    if (size != self->size)
        return RAISE(PyExc_TypeError, "%U takes %zu bytes, not %zu", self->label, self->size, size);
    return true;
}
