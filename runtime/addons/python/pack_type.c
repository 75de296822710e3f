#include "pack_type.h"

#include "errors.h"
#include "pack.h"

static PyObject *type_object;

PyTypeObject *pack_type(void) {
    return (PyTypeObject *)type_object;
}

bool pack_open_device(pack_object *self, DLDevice *where, kiln_device **out) {
    if (!where->device_type) {
        DLDevice best = self->best;
        if (!best.device_type && !device_best_for(self->pack, &best))
            return false;
        *where = self->best = best;
    }
    if (where->device_type != kDLCPU)
        self->used_on_gpu = true;
    return device_open(*where, out);
}

bool pack_open_given_device(pack_object *self, PyObject *given, kiln_device **out) {
    DLDevice where = {0};
    if (given != Py_None && !device_parse(given, &where))
        return false;
    return pack_open_device(self, &where, out);
}

static PyObject *pack_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"path", "name", NULL};
    const char *path, *name;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "yz", names, &path, &name))
        return NULL;
    pack_object *self = (pack_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status =
        name ? kiln_pack_open_named(path, name, &self->pack) : kiln_pack_open(path, &self->pack);
    if (status == KILN_OK)
        status = kiln_pack_ready(self->pack);
    PyEval_RestoreThread(thread);
    if (status_ok(status))
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return NULL;
}

static void pack_free(PyObject *object) {
    pack_object *self = (pack_object *)object;
    if (!self->used_on_gpu)
        kiln_pack_close(self->pack);
    free_instance(object);
}

static kiln_view *view_of(PyObject *object) {
    return ((pack_object *)object)->pack->view;
}

static PyObject *pack_name(PyObject *object, PyObject *unused) {
    (void)unused;
    return PyUnicode_FromString(view_of(object)->name);
}

static PyObject *describe_kernel(kiln_view *view, uint32_t index) {
    const kiln_symbol_record *kernel = kiln_view_record(view, KILN_TABLE_KERNELS, index);
    PyObject *sizes = PyList_New(kernel->params.count);
    for (uint32_t i = 0; sizes && i < kernel->params.count; i++) {
        const kiln_param_record *param =
            kiln_view_record(view, KILN_TABLE_PARAMS, kernel->params.first + i);
        PyObject *size = PyLong_FromUnsignedLong(param->size);
        if (!size || PyList_SetItem(sizes, i, size) < 0)
            Py_CLEAR(sizes);
    }
    const kiln_traits_record *traits = kiln_view_traits(view, kernel->sites.first);
    bool needs_block = kernel->sites.count && !(traits && traits->block_threads);
    return Py_BuildValue("sNN", kiln_view_string(view, kernel->name), sizes,
                         PyBool_FromLong(needs_block));
}

static PyObject *pack_kernels(PyObject *object, PyObject *unused) {
    (void)unused;
    kiln_view *view = view_of(object);
    uint32_t count = kiln_view_first_variant(view);
    PyObject *kernels = PyList_New(count);
    for (uint32_t i = 0; kernels && i < count; i++) {
        PyObject *kernel = describe_kernel(view, i);
        if (!kernel || PyList_SetItem(kernels, i, kernel) < 0)
            Py_CLEAR(kernels);
    }
    return kernels;
}

static PyObject *pack_declarations(PyObject *object, PyObject *unused) {
    (void)unused;
    void *text;
    size_t size;
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = kiln_view_declarations(view_of(object), &text, &size);
    PyEval_RestoreThread(thread);
    if (!status_ok(status))
        return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(text, (Py_ssize_t)size);
    free(text);
    return bytes;
}

static PyObject *pack_preload(PyObject *object, PyObject *given_device) {
    pack_object *self = (pack_object *)object;
    kiln_device *device;
    if (!pack_open_given_device(self, given_device, &device))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = kiln_pack_preload(device, self->pack);
    PyEval_RestoreThread(thread);
    return status_ok(status) ? Py_NewRef(Py_None) : NULL;
}

bool pack_type_add_to(PyObject *module) {
    static PyMethodDef methods[] = {
        {.ml_name = "name", .ml_meth = pack_name, .ml_flags = METH_NOARGS},
        {.ml_name = "kernels", .ml_meth = pack_kernels, .ml_flags = METH_NOARGS},
        {.ml_name = "declarations", .ml_meth = pack_declarations, .ml_flags = METH_NOARGS},
        {.ml_name = "preload", .ml_meth = pack_preload, .ml_flags = METH_O},
        {0}};
    PyType_Slot slots[] = {{.slot = Py_tp_new, .pfunc = SLOT_FUNCTION(pack_new)},
                           {.slot = Py_tp_dealloc, .pfunc = SLOT_FUNCTION(pack_free)},
                           {.slot = Py_tp_methods, .pfunc = methods},
                           {0}};
    type_object = PyType_FromSpec(&(PyType_Spec){.name = "kiln._native.Pack",
                                                 .basicsize = sizeof(pack_object),
                                                 .flags = Py_TPFLAGS_DEFAULT,
                                                 .slots = slots});
    return PyModule_AddObjectRef(module, "Pack", type_object) == 0;
}
