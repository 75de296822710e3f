/* The kernels' declared types as JSON, which a pack stores for callers that have no header. */
#ifndef EMBED_DECLARATIONS_H
#define EMBED_DECLARATIONS_H

#include "library.h"

/* Empty if no parameter has a type or a name. The catalog must be filled. */
span library_describe_declarations(const library *lib);

#endif
