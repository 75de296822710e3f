#include "device.h"

#include "errors.h"
#include "producer.h"

enum { MOST_ORDINALS = 64 };

static struct driver {
    const char *name;
    int32_t device_type;
    kiln_device *opened[MOST_ORDINALS];
} drivers[] = {{.name = "cuda", .device_type = kDLCUDA},
               {.name = "hip", .device_type = kDLROCM},
               {.name = "host", .device_type = kDLCPU}};

enum { DRIVER_COUNT = sizeof drivers / sizeof *drivers };

static struct driver *driver_of(DLDevice where) {
    if (where.device_id < 0 || where.device_id >= MOST_ORDINALS)
        return NULL;
    for (size_t i = 0; i < DRIVER_COUNT; i++)
        if (drivers[i].device_type == where.device_type)
            return &drivers[i];
    return NULL;
}

bool device_is_known(DLDevice where) {
    return driver_of(where) != NULL;
}

device_text device_name(DLDevice where) {
    device_text name;
    const struct driver *driver = driver_of(where);
    if (!driver)
        snprintf(name.text, sizeof name.text, "DLPack's device type %d", where.device_type);
    else if (where.device_type == kDLCPU)
        snprintf(name.text, sizeof name.text, "%s", driver->name);
    else
        snprintf(name.text, sizeof name.text, "%s:%d", driver->name, where.device_id);
    return name;
}

bool device_open(DLDevice where, kiln_device **out) {
    kiln_device **kept = &driver_of(where)->opened[where.device_id];
    *out = *kept;
    if (*out)
        return true;
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = kiln_device_open(device_name(where).text, out);
    PyEval_RestoreThread(thread);
    if (status == KILN_OK)
        *kept = *out;
    return status_ok(status);
}

static bool parse_id(const char *id, DLDevice *out) {
    size_t length = strcspn(id, ":");
    const char *number = id[length] ? id + length + 1 : "0";
    size_t digits = strspn(number, "0123456789");
    for (size_t i = 0; digits > 0 && digits < 3 && !number[digits] && i < DRIVER_COUNT; i++) {
        if (strlen(drivers[i].name) != length || strncmp(id, drivers[i].name, length) != 0)
            continue;
        *out = (DLDevice){.device_type = drivers[i].device_type,
                          .device_id = (int32_t)strtol(number, NULL, 10)};
        if (device_is_known(*out))
            return true;
    }
    return RAISE(PyExc_ValueError, "device '%s' is none of cuda:N, hip:N and host", id);
}

bool device_parse(PyObject *given, DLDevice *out) {
    PyObject *id = frameworks_call("device_id", given);
    const char *text = id ? PyUnicode_AsUTF8AndSize(id, NULL) : NULL;
    bool parsed = text && parse_id(text, out);
    Py_XDECREF(id);
    return parsed;
}

bool device_best_for(kiln_pack *pack, DLDevice *out) {
    kiln_device *device;
    kiln_device_info info;
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = kiln_library_device_open(&(kiln_library){.pack = pack}, &device);
    PyEval_RestoreThread(thread);
    if (!status_ok(status))
        return false;
    kiln_device *kept;
    bool found = status_ok(kiln_device_describe(device, &info)) && parse_id(info.id, out) &&
                 device_open(*out, &kept);
    kiln_device_close(device);
    return found;
}

bool stream_parse(PyObject *given, void **out) {
    PyObject *handle =
        PyLong_CheckExact(given) ? Py_NewRef(given) : frameworks_call("stream_handle", given);
    if (!handle)
        return false;
    uintptr_t number = PyLong_AsUnsignedLongLong(handle);
    Py_DECREF(handle);
    *out = (void *)number; /* NOLINT(performance-no-int-to-ptr) */
    if (!PyErr_Occurred())
        return true;
    PyErr_Clear();
    return RAISE(PyExc_ValueError, "stream=%R is not the handle of a stream", given);
}

PyObject *device_list(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    enum { MOST_DEVICES = DRIVER_COUNT * MOST_ORDINALS };
    kiln_device_info *infos = PyMem_Calloc(MOST_DEVICES, sizeof *infos);
    size_t count;
    if (!infos)
        return PyErr_NoMemory();
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = kiln_device_list(infos, MOST_DEVICES, &count);
    PyEval_RestoreThread(thread);
    PyObject *list = status_ok(status) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < count && i < MOST_DEVICES; i++) {
        PyObject *row = Py_BuildValue("sssII", infos[i].id, infos[i].name, infos[i].architecture,
                                      infos[i].warp_size, infos[i].multiprocessors);
        if (!row || PyList_Append(list, row) < 0)
            Py_CLEAR(list);
        Py_XDECREF(row);
    }
    PyMem_Free(infos);
    return list;
}

PyObject *device_synchronize(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *given_device, *given_stream;
    DLDevice where;
    kiln_device *device;
    void *stream;
    if (!PyArg_ParseTuple(args, "OO", &given_device, &given_stream))
        return NULL;
    if (!device_parse(given_device, &where) || !stream_parse(given_stream, &stream))
        return NULL;
    if (!device_open(where, &device))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = kiln_sync(device, stream);
    PyEval_RestoreThread(thread);
    return status_ok(status) ? Py_NewRef(Py_None) : NULL;
}
