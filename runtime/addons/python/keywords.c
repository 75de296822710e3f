#include "keywords.h"

typedef struct {
    PyObject *kernel, *keyword, *value;
} given_keyword;

static bool read_count(const given_keyword *given, PyObject *value, long long least,
                       uint32_t *out) {
    int overflow;
    long long count = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (count == -1 && PyErr_Occurred()) {
        PyErr_Clear();
        return RAISE(PyExc_TypeError, "%U: %U=%R must be made of integers", given->kernel,
                     given->keyword, given->value);
    }
    if (overflow || count < least || count > UINT32_MAX)
        return RAISE(PyExc_ValueError, "%U: %U=%R is out of the range %lld to %u", given->kernel,
                     given->keyword, given->value, least, UINT32_MAX);
    *out = (uint32_t)count;
    return true;
}

static bool read_dims(const given_keyword *given, long long least, kiln_dim3 *out) {
    PyObject *value = given->value;
    *out = (kiln_dim3){.x = 1, .y = 1, .z = 1};
    if (PyLong_CheckExact(value) || !(PyTuple_Check(value) || PyList_Check(value)))
        return read_count(given, value, least, &out->x);
    uint32_t *axes[] = {&out->x, &out->y, &out->z};
    Py_ssize_t rank = PySequence_Size(value);
    if (rank < 1 || rank > 3)
        return RAISE(PyExc_ValueError, "%U: %U=%R must have 1 to 3 dimensions", given->kernel,
                     given->keyword, value);
    for (Py_ssize_t i = 0; i < rank; i++) {
        PyObject *item = PySequence_GetItem(value, i);
        bool read = item && read_count(given, item, least, axes[i]);
        Py_XDECREF(item);
        if (!read)
            return false;
    }
    return true;
}

static bool read_grid(const given_keyword *given, launch_request *out) {
    out->has_grid = true;
    return read_dims(given, 0, &out->config.grid);
}

static bool read_block(const given_keyword *given, launch_request *out) {
    out->has_block = true;
    return read_dims(given, 1, &out->config.block);
}

static bool read_shared_bytes(const given_keyword *given, launch_request *out) {
    return read_count(given, given->value, 0, &out->config.shared_bytes);
}

static bool read_stream(const given_keyword *given, launch_request *out) {
    out->has_stream = true;
    return stream_parse(given->value, &out->config.stream);
}

static bool read_device(const given_keyword *given, launch_request *out) {
    return device_parse(given->value, &out->device);
}

static bool read_variant(const given_keyword *given, launch_request *out) {
    out->variant = given->value;
    return true;
}

static bool read_cluster(const given_keyword *given, launch_request *out) {
    kiln_launch_option option = {.kind = KILN_LAUNCH_CLUSTER};
    if (!read_dims(given, 1, &option.value.dims))
        return false;
    request_add_option(out, option);
    return true;
}

static bool read_switch(const given_keyword *given, kiln_launch_option_kind kind,
                        launch_request *out) {
    int on = PyObject_IsTrue(given->value);
    if (on > 0)
        request_add_option(out, (kiln_launch_option){.kind = kind, .value.number = 1});
    return on >= 0;
}

static bool read_cooperative(const given_keyword *given, launch_request *out) {
    return read_switch(given, KILN_LAUNCH_COOPERATIVE, out);
}

static bool read_programmatic(const given_keyword *given, launch_request *out) {
    return read_switch(given, KILN_LAUNCH_PROGRAMMATIC, out);
}

static struct keyword {
    const char *name;
    bool (*read)(const given_keyword *given, launch_request *out);
    PyObject *interned;
} known[] = {{.name = "grid", .read = read_grid},
             {.name = "block", .read = read_block},
             {.name = "shared_bytes", .read = read_shared_bytes},
             {.name = "stream", .read = read_stream},
             {.name = "device", .read = read_device},
             {.name = "variant", .read = read_variant},
             {.name = "cluster", .read = read_cluster},
             {.name = "cooperative", .read = read_cooperative},
             {.name = "programmatic", .read = read_programmatic}};

enum { KEYWORD_COUNT = sizeof known / sizeof *known };

bool keywords_start(void) {
    for (size_t i = 0; i < KEYWORD_COUNT; i++) {
        known[i].interned = PyUnicode_InternFromString(known[i].name);
        if (!known[i].interned)
            return false;
    }
    return true;
}

static const struct keyword *find_keyword(PyObject *name) {
    for (size_t i = 0; i < KEYWORD_COUNT; i++)
        if (known[i].interned == name) /* as it is for a keyword in source code */
            return &known[i];
    for (size_t i = 0; PyUnicode_Check(name) && i < KEYWORD_COUNT; i++)
        if (PyUnicode_CompareWithASCIIString(name, known[i].name) == 0)
            return &known[i];
    return NULL;
}

bool keywords_parse(PyObject *kernel_name, PyObject *keywords, launch_request *out) {
    given_keyword given = {.kernel = kernel_name};
    Py_ssize_t position = 0;
    *out = (launch_request){0};
    while (keywords && PyDict_Next(keywords, &position, &given.keyword, &given.value)) {
        const struct keyword *found = find_keyword(given.keyword);
        if (!found)
            return RAISE(PyExc_TypeError,
                         "%U: unknown keyword %R; pass the kernel's arguments by position, and "
                         "grid, block, shared_bytes, stream, device, variant, cluster, cooperative "
                         "or programmatic by keyword",
                         kernel_name, given.keyword);
        if (given.value != Py_None && !found->read(&given, out))
            return false;
    }
    return true;
}
