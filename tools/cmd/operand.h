/* Reads the FILE of the commands that explain one. */
#ifndef CMD_OPERAND_H
#define CMD_OPERAND_H

#include "holdings.h"
#include "report.h"

/* holdings_read, which also names on stderr the missing side files of a shrunk binary. */
bool operand_read(const char *path, holdings *out);

/* A report for each of kiln's libraries in the file, not yet measured, and then one for each CUDA
 * or HIP binary. */
bool operand_report(const char *path, reports *out);

/* The file, and the member if it is a wheel. */
const char *operand_label(const char *path, const vendor_code *code);

#endif
