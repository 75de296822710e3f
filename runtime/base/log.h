/* The loader's choices, for whoever asked: see kiln_set_log. Only the slow path logs. */
#ifndef KILN_LOG_H
#define KILN_LOG_H

#include "kiln.h"

void kiln_log(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

#endif
