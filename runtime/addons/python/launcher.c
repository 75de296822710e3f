#include "launcher.h"

#include "errors.h"
#include "keywords.h"
#include "pack_type.h"
#include "slot_type.h"

enum { BYTES_ON_STACK = 1024, ARGUMENT_ALIGNMENT = 16 };

typedef struct {
    const slot *slot;
    size_t place; /* of its bytes in a call's frame */
} parameter;

/* A call's frame holds a pointer for each parameter, and then the bytes that they point at. */
typedef struct {
    PyObject base;
    pack_object *pack;
    kiln_kernel *kernel;
    PyObject *name, *slots;
    PyObject *variants; /* what was passed as variant= -> a capsule of its kiln_kernel */
    parameter *params;
    Py_ssize_t count;
    size_t frame_size;
    bool needs_block;
} launcher;

static size_t aligned(size_t size) {
    return (size + ARGUMENT_ALIGNMENT - 1) / ARGUMENT_ALIGNMENT * ARGUMENT_ALIGNMENT;
}

static bool lay_out_frame(launcher *self) {
    self->count = PyTuple_Size(self->slots);
    self->params = PyMem_Calloc((size_t)self->count, sizeof *self->params);
    if (!self->params)
        return RAISE(PyExc_MemoryError, "%U: out of memory", self->name);
    self->frame_size = aligned((size_t)self->count * sizeof(void *));
    for (Py_ssize_t i = 0; i < self->count; i++) {
        const slot *next = slot_from_object(PyTuple_GetItem(self->slots, i));
        if (!next)
            return false;
        self->params[i] = (parameter){.slot = next, .place = self->frame_size};
        self->frame_size += aligned(next->size);
    }
    return true;
}

static PyObject *launcher_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"pack", "name", "slots", "needs_block", NULL};
    PyObject *pack, *name, *slots;
    int needs_block;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!UO!p", names, pack_type(), &pack, &name,
                                     &PyTuple_Type, &slots, &needs_block))
        return NULL;
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    launcher *self = text ? (launcher *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self)
        return NULL;
    self->pack = (pack_object *)Py_NewRef(pack);
    self->name = Py_NewRef(name);
    self->slots = Py_NewRef(slots);
    self->variants = PyDict_New();
    self->needs_block = needs_block;
    if (self->variants && lay_out_frame(self) &&
        status_ok(kiln_kernel_find(self->pack->pack, text, &self->kernel)))
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return NULL;
}

static void launcher_free(PyObject *object) {
    launcher *self = (launcher *)object;
    PyMem_Free(self->params);
    Py_XDECREF(self->variants);
    Py_XDECREF(self->slots);
    Py_XDECREF(self->name);
    Py_XDECREF((PyObject *)self->pack);
    free_instance(object);
}

static PyObject *look_up_variant(const launcher *self, PyObject *keys) {
    const char *text = PyUnicode_AsUTF8AndSize(keys, NULL);
    kiln_kernel *variant;
    if (!text)
        return NULL;
    if (kiln_variant_find(self->kernel, text, &variant) == KILN_OK)
        return PyCapsule_New(variant, NULL, NULL);
    status_ok(KILN_ERROR_ARGUMENT);
    return NULL;
}

static bool add_variant(const launcher *self, launch_request *request) {
    PyObject *keys = PyUnicode_Check(request->variant)
                         ? Py_NewRef(request->variant)
                         : frameworks_call("variant_keys", request->variant);
    if (!keys)
        return false;
    PyObject *capsule = Py_XNewRef(PyDict_GetItem(self->variants, keys));
    if (!capsule) {
        capsule = look_up_variant(self, keys);
        if (capsule && PyDict_SetItem(self->variants, keys, capsule) < 0)
            Py_CLEAR(capsule);
    }
    Py_DECREF(keys);
    if (!capsule)
        return false;
    request_add_option(request,
                       (kiln_launch_option){.kind = KILN_LAUNCH_VARIANT,
                                            .value.pointer = PyCapsule_GetPointer(capsule, NULL)});
    Py_DECREF(capsule);
    return true;
}

static bool read_request(const launcher *self, PyObject *keywords, launch_request *out) {
    if (!keywords_parse(self->name, keywords, out))
        return false;
    if (!out->has_grid)
        return RAISE(PyExc_TypeError, "%U: give the number of blocks as grid=", self->name);
    if (!out->has_block && self->needs_block)
        return RAISE(PyExc_TypeError,
                     "%U: give the number of threads in a block as block=", self->name);
    return out->variant ? add_variant(self, out) : true;
}

static bool check_count(const launcher *self, Py_ssize_t given) {
    if (given == self->count)
        return true;
    PyObject *declaration = PyObject_Str((PyObject *)self);
    if (declaration && given < self->count)
        PyErr_Format(PyExc_TypeError, "%U takes %zd arguments, not %zd: '%U' is missing",
                     declaration, self->count, given, self->params[given].slot->name);
    else if (declaration)
        PyErr_Format(PyExc_TypeError, "%U takes %zd arguments, not %zd", declaration, self->count,
                     given);
    Py_XDECREF(declaration);
    return false;
}

static bool fill_frame(const launcher *self, PyObject *args, char *frame, held_arrays *held) {
    void **pointers = (void *)frame;
    memset(frame, 0, self->frame_size);
    for (Py_ssize_t i = 0; i < self->count; i++) {
        const parameter *next = &self->params[i];
        pointers[i] = frame + next->place;
        if (!next->slot->write(next->slot, PyTuple_GetItem(args, i), pointers[i], held))
            return false;
    }
    return true;
}

static bool launch(const launcher *self, launch_request *request, char *frame, held_arrays *held) {
    kiln_launch_config *config = &request->config;
    kiln_device *device;
    bool stream_known = request->has_stream, has_streamless;
    if (!pack_open_device(self->pack, &held->device, &device))
        return false;
    if (!stream_known && !held_current_stream(held, &config->stream, &stream_known))
        return false;
    if (!held_order_before(held, config->stream, &has_streamless))
        return false;
    /* A first launch decodes and loads, a host kernel runs to its end, and a full queue blocks. */
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = kiln_launch(device, self->kernel, config, (void *)frame);
    /* Nothing would make such a framework wait for the kernel before it reads or frees an array. */
    if (status == KILN_OK && has_streamless && !stream_known)
        status = kiln_sync(device, config->stream);
    PyEval_RestoreThread(thread);
    return status_ok(status);
}

static PyObject *launcher_call(PyObject *object, PyObject *args, PyObject *keywords) {
    const launcher *self = (const launcher *)object;
    launch_request request;
    if (!check_count(self, PyTuple_Size(args)) || !read_request(self, keywords, &request))
        return NULL;
    _Alignas(ARGUMENT_ALIGNMENT) char nearby[BYTES_ON_STACK];
    char *frame = self->frame_size <= sizeof nearby ? nearby : PyMem_Malloc(self->frame_size);
    if (!frame)
        return PyErr_NoMemory();
    held_arrays held;
    held_start(&held);
    held.device = request.device;
    bool launched = fill_frame(self, args, frame, &held) && launch(self, &request, frame, &held);
    held_release(&held);
    if (frame != nearby)
        PyMem_Free(frame);
    return launched ? Py_NewRef(Py_None) : NULL;
}

static PyObject *launcher_variant_at(PyObject *object, PyObject *position) {
    size_t index = PyLong_AsSize_t(position);
    kiln_kernel *variant;
    if (PyErr_Occurred())
        return NULL;
    if (kiln_variant_at(((launcher *)object)->kernel, index, &variant) != KILN_OK)
        return Py_NewRef(Py_None);
    return PyUnicode_FromString(kiln_variant_keys(variant));
}

static PyObject *launcher_tuned(PyObject *object, PyObject *args) {
    const launcher *self = (const launcher *)object;
    PyObject *given_device;
    Py_buffer shape;
    kiln_device *device;
    kiln_kernel *variant;
    if (!PyArg_ParseTuple(args, "Oy*", &given_device, &shape))
        return NULL;
    bool found = pack_open_given_device(self->pack, given_device, &device) &&
                 status_ok(kiln_variant_tuned(device, self->kernel, shape.buf,
                                              (size_t)shape.len / sizeof(uint64_t), &variant));
    PyBuffer_Release(&shape);
    return found ? PyUnicode_FromString(kiln_variant_keys(variant)) : NULL;
}

bool launcher_type_add_to(PyObject *module) {
    static PyMethodDef methods[] = {
        {.ml_name = "_variant_at", .ml_meth = launcher_variant_at, .ml_flags = METH_O},
        {.ml_name = "_tuned", .ml_meth = launcher_tuned, .ml_flags = METH_VARARGS},
        {0}};
    PyType_Slot slots[] = {{.slot = Py_tp_new, .pfunc = SLOT_FUNCTION(launcher_new)},
                           {.slot = Py_tp_dealloc, .pfunc = SLOT_FUNCTION(launcher_free)},
                           {.slot = Py_tp_call, .pfunc = SLOT_FUNCTION(launcher_call)},
                           {.slot = Py_tp_methods, .pfunc = methods},
                           {0}};
    PyObject *type =
        PyType_FromSpec(&(PyType_Spec){.name = "kiln._native.Launcher",
                                       .basicsize = sizeof(launcher),
                                       .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                       .slots = slots});
    int added = PyModule_AddObjectRef(module, "Launcher", type);
    Py_XDECREF(type);
    return added == 0;
}
