/* kiln._native: all that happens during a launch. What happens once for a kernel or for a type of
 * array is in the package's Python files. kiln/_native.pyi describes this module. */
#include "dispatcher.h"
#include "errors.h"
#include "keywords.h"
#include "launcher.h"
#include "pack_type.h"
#include "slot_type.h"

static PyMethodDef functions[] = {
    {.ml_name = "describe_array", .ml_meth = describe_array, .ml_flags = METH_O},
    {.ml_name = "devices", .ml_meth = device_list, .ml_flags = METH_NOARGS},
    {.ml_name = "synchronize", .ml_meth = device_synchronize, .ml_flags = METH_VARARGS},
    {0}};

static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT,
                                 .m_name = "kiln._native",
                                 .m_size = -1,
                                 .m_methods = functions};

static bool fill(PyObject *module) {
    static bool (*const parts[])(PyObject *) = {errors_add_to, pack_type_add_to, slot_type_add_to,
                                                launcher_type_add_to, dispatcher_type_add_to};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (!parts[i](module))
            return false;
    return keywords_start() && PyModule_AddStringConstant(module, "VERSION", KILN_VERSION) == 0;
}

PyMODINIT_FUNC PyInit__native(void) {
    /* These fail only where kiln was built without a codec, and a pack that needs it says so. */
    (void)kiln_enable_beside_smallest();
    (void)kiln_enable_beside();
    (void)kiln_enable_extreme();
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
