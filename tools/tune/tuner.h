/* Brings a tuning file up to date with a program's variants on one device. */
#ifndef TUNE_TUNER_H
#define TUNE_TUNER_H

#include "tuning.h"

typedef struct {
    const char *program, *path, *device;
    strings kernels; /* none means all */
    VEC(dimensions) shapes;
    unsigned timeout;
    bool cold, fresh;
} tune_request;

/* The file is rewritten after each result, so an interrupt loses only the one under way. */
bool tune(const tune_request *request);

#endif
