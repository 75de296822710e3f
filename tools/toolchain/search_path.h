/* Where a front end looks for headers. A header that appears earlier on that path than the one that
 * was read makes a step stale. */
#ifndef TOOLCHAIN_SEARCH_PATH_H
#define TOOLCHAIN_SEARCH_PATH_H

#include "recipe.h"

/* Writes "search": the folders in which this command of gcc's kind looks, in order. Those that do
 * not exist come first, since the compiler does not say where they would stand, and are also listed
 * as "search-unplaced". The command names no source. */
void toolchain_record_search_path(recipe_draft *draft, strings command);

#endif
