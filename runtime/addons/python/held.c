#include "held.h"

void held_start(held_arrays *held) {
    held->first = NULL;
    held->end = &held->first;
    held->count = 0;
    held->device = (DLDevice){0};
    held->chosen_by = NULL;
}

void held_release(held_arrays *held) {
    held_array *next = held->first;
    for (size_t i = 0; next; i++) {
        held_array *done = next;
        next = done->next;
        array_close(&done->view);
        if (i >= ARRAYS_ON_STACK)
            PyMem_Free(done);
    }
}

const array *held_add(held_arrays *held, PyObject *object, const producer *from) {
    bool nearby = held->count < ARRAYS_ON_STACK;
    held_array *added = nearby ? &held->nearby[held->count] : PyMem_Malloc(sizeof *added);
    if (!added) {
        PyErr_NoMemory();
        return NULL;
    }
    if (!array_open(object, from, &added->view)) {
        if (!nearby)
            PyMem_Free(added);
        return NULL;
    }
    added->next = NULL;
    *held->end = added;
    held->end = &added->next;
    held->count++;
    return &added->view;
}

static bool is_on_gpu(const array *view) {
    return view->device.device_type == kDLCUDA || view->device.device_type == kDLROCM;
}

bool held_current_stream(const held_arrays *held, void **out, bool *out_found) {
    for (const held_array *next = held->first; next; next = next->next) {
        *out_found = is_on_gpu(&next->view) && producer_has_stream(next->view.producer);
        if (*out_found)
            return producer_stream(next->view.producer, held->device, out);
    }
    *out_found = false;
    return true;
}

bool held_order_before(const held_arrays *held, void *stream, bool *out_any) {
    *out_any = false;
    for (const held_array *next = held->first; next; next = next->next) {
        const array *view = &next->view;
        if (!is_on_gpu(view) || producer_has_stream(view->producer))
            continue;
        *out_any = true;
        if (!stream) /* opening the array has ordered the default stream */
            continue;
        PyObject *capsule = PyObject_CallFunction(view->producer->export, "ON", view->object,
                                                  PyLong_FromVoidPtr(stream));
        if (!capsule)
            return false;
        Py_DECREF(capsule);
    }
    return true;
}
