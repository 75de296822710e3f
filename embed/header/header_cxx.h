/* <name>.hpp: each kernel under its own namespace and template arguments. */
#ifndef EMBED_HEADER_CXX_H
#define EMBED_HEADER_CXX_H

#include "library.h"

span header_write_cxx(library *lib);

#endif
