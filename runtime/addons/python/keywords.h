/* A call's keyword arguments, which say how and where the kernel runs. */
#ifndef PYTHON_KEYWORDS_H
#define PYTHON_KEYWORDS_H

#include "device.h"

enum { MOST_LAUNCH_OPTIONS = 4 };

typedef struct {
    kiln_launch_config config;
    kiln_launch_option options[MOST_LAUNCH_OPTIONS];
    DLDevice device;   /* its type is 0 if none was given */
    PyObject *variant; /* borrowed, or NULL */
    bool has_grid, has_block, has_stream;
} launch_request;

bool keywords_start(void);

/* `keywords` may be NULL. None means the same as leaving a keyword out. */
bool keywords_parse(PyObject *kernel_name, PyObject *keywords, launch_request *out);

static inline void request_add_option(launch_request *request, kiln_launch_option option) {
    request->options[request->config.option_count++] = option;
    request->config.options = request->options;
}

#endif
