/* lib<name>.a: a pack as an object that a linker takes. */
#ifndef EMBED_ARCHIVE_H
#define EMBED_ARCHIVE_H

#include "library.h"

/* Whether the platform can link so large a pack. */
bool library_check_archive(const library *lib, pieces pack);

pieces library_write_archive(const library *lib, pieces pack);

#endif
