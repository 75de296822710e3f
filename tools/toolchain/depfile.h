/* The dependency file that a compiler writes for Make. */
#ifndef TOOLCHAIN_DEPFILE_H
#define TOOLCHAIN_DEPFILE_H

#include "fail.h"
#include "text.h"

/* The prerequisites of all its rules, which are the files that the compiler read. */
strings depfile_parse(const char *text);
bool depfile_read(const char *path, strings *out);

#endif
