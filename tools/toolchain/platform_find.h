/* Which platform a library is built for. */
#ifndef BUILD_PLATFORM_FIND_H
#define BUILD_PLATFORM_FIND_H

#include "platform.h"
#include "recipe.h"

/* KILN_PLATFORM; else what $(CC) compiles for, or with no CC $(CXX); else this machine. */
bool platform_find(recipe_draft *draft, const link_platform **out);

/* For the host target: the compilers to try where CXX is not set, and the executor to link. */
bool platform_find_host(recipe_draft *draft, strings *out_compilers, const char **out_executor);

#endif
