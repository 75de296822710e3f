#include "slot_type.h"

#include "element.h"
#include "store.h"

static PyObject *slot_type;

const slot *slot_from_object(PyObject *object) {
    if (Py_IS_TYPE(object, (PyTypeObject *)slot_type))
        return (const slot *)object;
    PyErr_SetString(PyExc_TypeError, "a Slot is needed");
    return NULL;
}

static bool store_member(const slot *self, PyObject *pair, char *out, held_arrays *held) {
    PyObject *object, *value;
    if (!PyArg_ParseTuple(pair, "OO", &object, &value))
        return false;
    const slot *member = slot_from_object(object);
    if (!member)
        return false;
    if (member->offset < self->offset || member->offset + member->size > self->offset + self->size)
        return RAISE(PyExc_ValueError, "%U lies outside its parameter; build the pack again",
                     member->label);
    return member->write(member, value, out + (member->offset - self->offset), held);
}

/* A struct, an array, an enum, or a parameter of unknown type: Python takes the value apart. */
static bool store_composite(const slot *self, PyObject *value, char *out, held_arrays *held) {
    PyObject *members = PyObject_CallFunctionObjArgs(self->helper, value, NULL);
    if (!members)
        return false;
    Py_ssize_t count = PyList_Size(members);
    bool stored = count >= 0;
    for (Py_ssize_t i = 0; stored && i < count; i++)
        stored = store_member(self, PyList_GetItem(members, i), out, held);
    Py_DECREF(members);
    return stored;
}

/* `sizes` has a bit for each size that the writer handles, or is 0 for any. */
static const struct kind {
    const char *name;
    slot_writer *write;
    bool is_signed;
    unsigned sizes;
} kinds[] = {{.name = "signed", .write = store_integer, .is_signed = true},
             {.name = "unsigned", .write = store_integer},
             {.name = "bool", .write = store_bool},
             {.name = "float", .write = store_float, .sizes = 1 << 2 | 1 << 4 | 1 << 8},
             {.name = "bfloat", .write = store_bfloat, .sizes = 1 << 2},
             {.name = "pointer", .write = store_pointer, .sizes = 1 << 8},
             {.name = "bytes", .write = store_bytes},
             {.name = "composite", .write = store_composite}};

static bool fits_kind(const slot *self, const struct kind *kind) {
    if (self->size > UINT32_MAX || self->offset > UINT32_MAX)
        return false;
    if (kind->write == store_integer || kind->write == store_bool)
        return self->width >= 1 && self->width <= 64 && self->first_bit < 8 &&
               self->first_bit + self->width <= self->size * 8;
    return !kind->sizes || (self->size <= 8 && kind->sizes >> self->size & 1);
}

static bool set_kind(slot *self, const char *name) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(kinds[i].name, name) != 0 || !fits_kind(self, &kinds[i]))
            continue;
        self->write = kinds[i].write;
        self->is_signed = kinds[i].is_signed;
        return true;
    }
    return RAISE(PyExc_ValueError, "%U has a layout that no %s has; build the pack again",
                 self->label, name);
}

static bool set_elements(slot *self, PyObject *names) {
    for (Py_ssize_t i = 0; names && i < PyTuple_Size(names); i++) {
        const char *name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(names, i), NULL);
        if (!name)
            return false;
        self->elements |= UINT32_C(1) << element_named(name);
    }
    PyObject *separator = PyUnicode_FromString(" or ");
    self->wanted = separator && names ? PyUnicode_Join(separator, names) : Py_XNewRef(separator);
    Py_XDECREF(separator);
    return self->wanted != NULL;
}

static PyObject *slot_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"kind",     "name", "label", "offset", "size",   "first_bit", "width",
                            "elements", "item", "align", "writes", "helper", NULL};
    const char *kind;
    PyObject *name, *label, *elements = NULL, *helper = Py_None;
    Py_ssize_t offset, size, item = 0, align = 1;
    unsigned first_bit = 0, width = 0;
    int writes = false;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "sUUnn|$IIO!nnpO", names, &kind, &name, &label,
                                     &offset, &size, &first_bit, &width, &PyTuple_Type, &elements,
                                     &item, &align, &writes, &helper))
        return NULL;
    slot *self = (slot *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    *self = (slot){.base = self->base,
                   .name = Py_NewRef(name),
                   .label = Py_NewRef(label),
                   .offset = (size_t)offset,
                   .size = (size_t)size,
                   .first_bit = first_bit,
                   .width = width,
                   .item = (size_t)item,
                   .align = (size_t)align,
                   .writes = writes,
                   .helper = Py_NewRef(helper)};
    if (set_kind(self, kind) && set_elements(self, elements))
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return NULL;
}

static void slot_free(PyObject *object) {
    slot *self = (slot *)object;
    Py_XDECREF(self->name);
    Py_XDECREF(self->label);
    Py_XDECREF(self->wanted);
    Py_XDECREF(self->helper);
    free_instance(object);
}

static PyObject *slot_check(PyObject *object, PyObject *value) {
    const slot *self = (const slot *)object;
    char *bytes = PyMem_Calloc(self->size, 1);
    held_arrays held;
    if (!bytes)
        return PyErr_NoMemory();
    held_start(&held);
    bool stored = self->write(self, value, bytes, &held);
    held_release(&held);
    PyMem_Free(bytes);
    return stored ? Py_NewRef(Py_None) : NULL;
}

bool slot_type_add_to(PyObject *module) {
    static PyMethodDef methods[] = {{.ml_name = "check", .ml_meth = slot_check, .ml_flags = METH_O},
                                    {0}};
    PyType_Slot slots[] = {{.slot = Py_tp_new, .pfunc = SLOT_FUNCTION(slot_new)},
                           {.slot = Py_tp_dealloc, .pfunc = SLOT_FUNCTION(slot_free)},
                           {.slot = Py_tp_methods, .pfunc = methods},
                           {0}};
    slot_type = PyType_FromSpec(&(PyType_Spec){.name = "kiln._native.Slot",
                                               .basicsize = sizeof(slot),
                                               .flags = Py_TPFLAGS_DEFAULT,
                                               .slots = slots});
    return PyModule_AddObjectRef(module, "Slot", slot_type) == 0;
}
