/* The build's side of <name>.beside: a library whose images are in files next to it. */
#ifndef CMD_BESIDE_STEP_H
#define CMD_BESIDE_STEP_H

#include "parts.h"
#include "recipe.h"

/* Adds the settings to the module step's recipe, or the embed step's. */
bool beside_configure(recipe_draft *draft, bool embed);

bool beside_groups(records recipe, target_groups *out);

/* The paths in `folder` of the files that `list` remembers from the last build. */
bool beside_earlier_files(const char *folder, const char *list, strings *out);

/* Writes the files into `folder`, and takes their images out of the library. `list` remembers them,
 * for Make and so that those of an earlier setting are removed. */
bool beside_write(records recipe, library *lib, const char *folder, const char *list);

#endif
