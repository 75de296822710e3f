/* A source's static constructors and destructors belong to its host half, which must not run. */
#ifndef TOOLCHAIN_HOST_CONSTRUCTORS_H
#define TOOLCHAIN_HOST_CONSTRUCTORS_H

#include "text.h"

/* Gives a copy of an ELF object that registers none. The linker then drops all that they call. */
bool host_drop_constructors(span object, span *out);

#endif
