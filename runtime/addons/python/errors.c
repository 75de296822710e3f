#include "errors.h"

static PyObject *error_type, *argument_error_type;

bool errors_add_to(PyObject *module) {
    error_type = PyErr_NewExceptionWithDoc(
        "kiln.Error", "A failure of kiln's loader or of a driver. `status` is its kiln_status.",
        PyExc_RuntimeError, NULL);
    PyObject *bases = error_type ? PyTuple_Pack(2, error_type, PyExc_ValueError) : NULL;
    if (!bases)
        return false;
    argument_error_type = PyErr_NewExceptionWithDoc(
        "kiln.ArgumentError", "A value that the loader refused.", bases, NULL);
    Py_DECREF(bases);
    return PyModule_AddObjectRef(module, "Error", error_type) == 0 &&
           PyModule_AddObjectRef(module, "ArgumentError", argument_error_type) == 0;
}

bool status_ok(kiln_status status) {
    if (status == KILN_OK)
        return true;
    PyObject *type = status == KILN_ERROR_ARGUMENT ? argument_error_type : error_type;
    const char *message = kiln_last_error();
    PyObject *error = PyObject_CallFunction(
        type, "N", PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace"));
    PyObject *number = error ? PyLong_FromLong(status) : NULL;
    if (number && PyObject_SetAttrString(error, "status", number) == 0)
        PyErr_SetObject(type, error);
    Py_XDECREF(number);
    Py_XDECREF(error);
    return false;
}

void raise_in_context(PyObject *type, PyObject *context, const char *what) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) /* KeyboardInterrupt passes */
        return;
    PyObject *kind, *cause, *traceback;
    PyErr_Fetch(&kind, &cause, &traceback);
    PyErr_NormalizeException(&kind, &cause, &traceback);
    PyErr_Format(type, "%U %s: %S", context, what, cause);
    Py_XDECREF(kind);
    Py_XDECREF(cause);
    Py_XDECREF(traceback);
}
