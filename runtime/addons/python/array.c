#include "array.h"

#include "element.h"

/* PyTorch's conj() only marks a view, and DLPack has no word for the mark. */
static bool check_not_conjugated(PyObject *object) {
    if (!PyObject_HasAttrString(object, "is_conj"))
        return true;
    PyObject *answer = PyObject_CallMethod(object, "is_conj", NULL);
    bool conjugated = answer == Py_True;
    Py_XDECREF(answer);
    if (conjugated)
        return RAISE(PyExc_BufferError, "it is a conjugate view; call resolve_conj() on it");
    return answer != NULL;
}

static bool read_tensor(const DLTensor *tensor, array *out) {
    int64_t count = 1;
    bool row_major = true;
    for (int32_t axis = tensor->ndim; axis-- > 0;) {
        if (tensor->strides && tensor->shape[axis] != 1 && tensor->strides[axis] != count)
            row_major = false;
        count *= tensor->shape[axis];
    }
    out->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    out->item_size = ((uint64_t)tensor->dtype.bits * tensor->dtype.lanes + 7) / 8;
    out->bytes = (uint64_t)count * out->item_size;
    out->element = element_of_dlpack(tensor->dtype);
    out->contiguous = row_major || count == 0;
    out->device = tensor->device;
    if (out->device.device_type == kDLCUDAManaged)
        out->device.device_type = kDLCUDA;
    return tensor->dtype.code != kDLComplex || check_not_conjugated(out->object);
}

/* The capsule keeps its name, so its own destructor releases the tensor. */
static bool read_capsule(PyObject *capsule, array *out) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return read_tensor(PyCapsule_GetPointer(capsule, "dltensor"), out);
    const DLManagedTensorVersioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (!managed)
        return false;
    if (managed->version.major != DLPACK_MAJOR_VERSION)
        return RAISE(PyExc_BufferError, "it speaks DLPack %u, and kiln speaks DLPack %d",
                     managed->version.major, DLPACK_MAJOR_VERSION);
    /* What a kernel wrote to a copy would be lost. */
    if (managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED))
        out->read_only = true;
    return read_tensor(&managed->dl_tensor, out);
}

static bool open_dlpack(array *out) {
    const DLPackExchangeAPI *exchange = out->producer->exchange;
    if (exchange) {
        DLTensor tensor;
        if (exchange->dltensor_from_py_object_no_sync(out->object, &tensor) != 0)
            return false;
        return read_tensor(&tensor, out);
    }
    out->capsule = PyObject_CallFunctionObjArgs(out->producer->export, out->object, Py_None, NULL);
    if (out->capsule && !read_capsule(out->capsule, out))
        Py_CLEAR(out->capsule);
    return out->capsule != NULL;
}

static bool open_buffer(array *out) {
    Py_buffer *buffer = &out->buffer;
    if (PyObject_GetBuffer(out->object, buffer, PyBUF_FULL_RO) < 0)
        return false;
    out->data = buffer->buf;
    out->bytes = (uint64_t)buffer->len;
    out->item_size = (uint64_t)buffer->itemsize;
    out->element = element_of_format(buffer->format, (size_t)buffer->itemsize);
    out->contiguous = PyBuffer_IsContiguous(buffer, 'C');
    out->read_only = buffer->readonly;
    out->device = (DLDevice){.device_type = kDLCPU};
    return true;
}

/* Takes the reference to `value`, which may be NULL. */
static bool take_number(PyObject *value, uint64_t *out) {
    if (!value)
        return false;
    *out = PyLong_AsUnsignedLongLong(value);
    Py_DECREF(value);
    return !PyErr_Occurred();
}

/* NumPy builds a dtype's name anew each time, in Python. */
static bool element_of_dtype(PyObject *dtype, unsigned *out) {
    static PyObject *known;
    if (!known)
        known = PyDict_New();
    PyObject *element = known ? PyDict_GetItem(known, dtype) : NULL;
    if (element) {
        *out = (unsigned)PyLong_AsLong(element);
        return true;
    }
    PyObject *name = known ? PyObject_Str(dtype) : NULL;
    const char *text = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    *out = text ? element_named(text) : ELEMENT_UNKNOWN;
    element = text ? PyLong_FromLong(*out) : NULL;
    bool stored = element && PyDict_SetItem(known, dtype, element) == 0;
    Py_XDECREF(element);
    Py_XDECREF(name);
    return stored;
}

/* A DLPack capsule from CuPy takes several times as long as these attributes do. */
static bool open_cupy(array *out) {
    enum { DATA, DTYPE, PTR, DEVICE_ID, NBYTES, ITEMSIZE, CONTIGUOUS, NAME_COUNT };
    static const char *const texts[NAME_COUNT] = {[DATA] = "data",
                                                  [DTYPE] = "dtype",
                                                  [PTR] = "ptr",
                                                  [DEVICE_ID] = "device_id",
                                                  [NBYTES] = "nbytes",
                                                  [ITEMSIZE] = "itemsize",
                                                  [CONTIGUOUS] = "_c_contiguous"};
    static PyObject *names[NAME_COUNT];
    for (size_t i = 0; i < NAME_COUNT; i++) {
        if (!names[i])
            names[i] = PyUnicode_InternFromString(texts[i]);
        if (!names[i])
            return false;
    }
    uint64_t address, ordinal, contiguous;
    PyObject *memory = PyObject_GetAttr(out->object, names[DATA]);
    PyObject *dtype = memory ? PyObject_GetAttr(out->object, names[DTYPE]) : NULL;
    bool read = dtype && element_of_dtype(dtype, &out->element) &&
                take_number(PyObject_GetAttr(memory, names[PTR]), &address) &&
                take_number(PyObject_GetAttr(memory, names[DEVICE_ID]), &ordinal) &&
                take_number(PyObject_GetAttr(dtype, names[ITEMSIZE]), &out->item_size) &&
                take_number(PyObject_GetAttr(out->object, names[NBYTES]), &out->bytes) &&
                take_number(PyObject_GetAttr(out->object, names[CONTIGUOUS]), &contiguous);
    Py_XDECREF(dtype);
    Py_XDECREF(memory);
    if (!read)
        return false;
    out->data = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    out->contiguous = contiguous;
    out->device =
        (DLDevice){.device_type = out->producer->device_type, .device_id = (int32_t)ordinal};
    return true;
}

static bool open_by_protocol(array *out) {
    if (out->producer->protocol == PROTOCOL_BUFFER)
        return open_buffer(out);
    return out->producer->protocol == PROTOCOL_CUPY ? open_cupy(out) : open_dlpack(out);
}

bool array_open(PyObject *object, const producer *from, array *out) {
    out->object = object;
    out->producer = from;
    out->read_only = from->immutable;
    out->capsule = NULL;
    if (!open_by_protocol(out))
        return false;
    Py_INCREF(object);
    return true;
}

void array_close(array *view) {
    if (view->producer->protocol == PROTOCOL_BUFFER)
        PyBuffer_Release(&view->buffer);
    Py_XDECREF(view->capsule);
    Py_DECREF(view->object);
}
