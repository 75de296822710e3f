/* Reports on a binary that nvcc or hipcc built. */
#ifndef REPORT_SURVEY_H
#define REPORT_SURVEY_H

#include "report.h"

/* Such a binary has no list of its kernels, so every image is decoded and measured. */
bool survey_binary(const vendor_code *code, report **out);

#endif
