#include "array.h"

#include "element.h"

static void read_tensor(const DLTensor *tensor, array *out) {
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
}

/* The capsule keeps its name, so its own destructor releases the tensor. */
static bool read_capsule(PyObject *capsule, array *out) {
    if (PyCapsule_IsValid(capsule, "dltensor")) {
        read_tensor(PyCapsule_GetPointer(capsule, "dltensor"), out);
        return true;
    }
    const DLManagedTensorVersioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (!managed)
        return false;
    if (managed->version.major != DLPACK_MAJOR_VERSION)
        return RAISE(PyExc_BufferError, "it speaks DLPack %u, and kiln speaks DLPack %d",
                     managed->version.major, DLPACK_MAJOR_VERSION);
    read_tensor(&managed->dl_tensor, out);
    /* What a kernel wrote to a copy would be lost. */
    if (managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED))
        out->read_only = true;
    return true;
}

static bool open_dlpack(array *out) {
    const DLPackExchangeAPI *exchange = out->producer->exchange;
    if (exchange) {
        DLTensor tensor;
        if (exchange->dltensor_from_py_object_no_sync(out->object, &tensor) != 0)
            return false;
        read_tensor(&tensor, out);
        return true;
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

bool array_open(PyObject *object, const producer *from, array *out) {
    out->object = object;
    out->producer = from;
    out->read_only = from->immutable;
    out->capsule = NULL;
    if (!(from->protocol == PROTOCOL_BUFFER ? open_buffer(out) : open_dlpack(out)))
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
