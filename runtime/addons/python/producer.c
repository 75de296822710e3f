#include "producer.h"

PyObject *frameworks_call(const char *function, PyObject *argument) {
    static PyObject *frameworks;
    if (!frameworks)
        frameworks = PyImport_ImportModule("kiln._frameworks");
    return frameworks ? PyObject_CallMethod(frameworks, function, "(O)", argument) : NULL;
}

static const DLPackExchangeAPI *usable_exchange(PyObject *capsule) {
    static const char name[] = "dlpack_exchange_api";
    if (!PyCapsule_IsValid(capsule, name))
        return NULL;
    const DLPackExchangeAPI *api = PyCapsule_GetPointer(capsule, name);
    if (api->version.major != DLPACK_MAJOR_VERSION || !api->dltensor_from_py_object_no_sync)
        return NULL;
    return api;
}

static producer *describe(PyObject *type) {
    PyObject *answer = frameworks_call("producer", type), *exchange, *export, *current_stream;
    int number, immutable, device_type;
    if (!answer)
        return NULL;
    producer *made = NULL;
    if (PyArg_ParseTuple(answer, "iOOOpi", &number, &export, &current_stream, &exchange, &immutable,
                         &device_type)) {
        if (number == PROTOCOL_BUFFER && !PyType_GetSlot((PyTypeObject *)type, Py_bf_getbuffer))
            number = PROTOCOL_NONE;
        made = PyMem_Malloc(sizeof *made);
        if (made)
            *made = (producer){.protocol = (protocol)number,
                               .exchange = usable_exchange(exchange),
                               .export = Py_NewRef(export),
                               .current_stream = Py_NewRef(current_stream),
                               .immutable = immutable,
                               .device_type = device_type};
        else
            PyErr_NoMemory();
    }
    Py_DECREF(answer);
    return made;
}

const producer *producer_of(PyObject *object) {
    /* `known` keeps every type alive, so no other type can take the address of `last_type`. */
    static PyObject *known, *last_type;
    static const producer *last;
    PyObject *type = (PyObject *)Py_TYPE(object);
    if (type == last_type)
        return last;
    if (!known)
        known = PyDict_New();
    if (!known)
        return NULL;
    PyObject *entry = PyDict_GetItem(known, type);
    if (!entry) {
        producer *made = describe(type);
        entry = made ? PyCapsule_New(made, NULL, NULL) : NULL;
        int stored = entry ? PyDict_SetItem(known, type, entry) : -1;
        Py_XDECREF(entry);
        if (stored < 0)
            return NULL;
    }
    last_type = type;
    last = PyCapsule_GetPointer(entry, NULL);
    return last;
}

bool producer_stream(const producer *from, DLDevice device, void **out) {
    if (from->current_stream == Py_None)
        return from->exchange->current_work_stream(device.device_type, device.device_id, out) == 0;
    PyObject *stream = PyObject_CallFunction(from->current_stream, "i", device.device_id);
    if (!stream)
        return false;
    *out = PyLong_AsVoidPtr(stream);
    Py_DECREF(stream);
    return !PyErr_Occurred();
}
