#include "dispatcher.h"

#include "array.h"
#include "device.h"
#include "element.h"

typedef struct {
    PyObject base;
    PyObject *choices; /* a key of the arguments' types -> the kernel */
} dispatcher;

/* An array that cannot be opened counts as none, since the kernel's slot has better words. */
static bool try_array(PyObject *object, array *out) {
    if (PyLong_CheckExact(object) || PyFloat_CheckExact(object))
        return false;
    const producer *from = producer_of(object);
    if (from && producer_makes_arrays(from) && array_open(object, from, out))
        return true;
    PyErr_Clear();
    return false;
}

PyObject *describe_array(PyObject *module, PyObject *object) {
    (void)module;
    array view;
    if (!try_array(object, &view))
        return Py_NewRef(Py_None);
    array_close(&view);
    return Py_BuildValue("sNs", element_name(view.element), PyBool_FromLong(view.read_only),
                         device_name(view.device).text);
}

/* A word for each argument: an array's element type and access, or else the address of its type,
 * which producer_of keeps alive. */
static PyObject *key_of(PyObject *args) {
    Py_ssize_t count = PyTuple_Size(args);
    PyObject *key = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(uintptr_t));
    char *words = key ? PyBytes_AsString(key) : NULL;
    for (Py_ssize_t i = 0; words && i < count; i++) {
        PyObject *argument = PyTuple_GetItem(args, i);
        uintptr_t word = (uintptr_t)Py_TYPE(argument);
        array view;
        if (try_array(argument, &view)) {
            word = view.element * 2 + view.read_only;
            array_close(&view);
        }
        memcpy(words + (size_t)i * sizeof word, &word, sizeof word);
    }
    return key;
}

static PyObject *choose(dispatcher *self, PyObject *args, PyObject *key) {
    PyObject *answer = PyObject_CallMethod((PyObject *)self, "_choose", "(O)", args), *kernel;
    int by_types_alone;
    if (!answer)
        return NULL;
    bool chosen = PyArg_ParseTuple(answer, "Op", &kernel, &by_types_alone);
    if (chosen && by_types_alone)
        chosen = PyDict_SetItem(self->choices, key, kernel) == 0;
    kernel = chosen ? Py_NewRef(kernel) : NULL;
    Py_DECREF(answer);
    return kernel;
}

static PyObject *dispatcher_call(PyObject *object, PyObject *args, PyObject *keywords) {
    dispatcher *self = (dispatcher *)object;
    PyObject *key = key_of(args);
    if (!key)
        return NULL;
    PyObject *kernel = Py_XNewRef(PyDict_GetItem(self->choices, key));
    if (!kernel)
        kernel = choose(self, args, key);
    Py_DECREF(key);
    PyObject *result = kernel ? PyObject_Call(kernel, args, keywords) : NULL;
    Py_XDECREF(kernel);
    return result;
}

static PyObject *dispatcher_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)args, (void)keywords;
    dispatcher *self = (dispatcher *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->choices = PyDict_New();
    if (self->choices)
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return NULL;
}

static void dispatcher_free(PyObject *object) {
    Py_XDECREF(((dispatcher *)object)->choices);
    free_instance(object);
}

bool dispatcher_type_add_to(PyObject *module) {
    PyType_Slot slots[] = {{.slot = Py_tp_new, .pfunc = SLOT_FUNCTION(dispatcher_new)},
                           {.slot = Py_tp_dealloc, .pfunc = SLOT_FUNCTION(dispatcher_free)},
                           {.slot = Py_tp_call, .pfunc = SLOT_FUNCTION(dispatcher_call)},
                           {0}};
    PyObject *type =
        PyType_FromSpec(&(PyType_Spec){.name = "kiln._native.Dispatcher",
                                       .basicsize = sizeof(dispatcher),
                                       .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                       .slots = slots});
    int added = PyModule_AddObjectRef(module, "Dispatcher", type);
    Py_XDECREF(type);
    return added == 0;
}
