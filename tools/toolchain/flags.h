/* A library's flags, as the recipes of every vendor take them. */
#ifndef TOOLCHAIN_FLAGS_H
#define TOOLCHAIN_FLAGS_H

#include "recipe.h"
#include "targets.h"

/* A header with a macro for each KEY=value. */
span toolchain_defines(strings pairs);

/* For recipes: appends what every front end gets, namely the config header, <name>.flags and the
 * vendor's own flags. */
bool toolchain_add_flags(recipe_draft *draft, const char *vendor_flags, strings *argv);

/* <name>.flags and the vendor's own, less those that only the preprocessor reads. */
strings toolchain_code_flags(recipe_draft *draft, const char *vendor_flags);

bool toolchain_wants_werror(recipe_draft *draft);
/* The same, and writes "werror". That makes a step run again but, unlike "flags", is no part of a
 * fingerprint: the code is the same, so tuning results still hold. */
bool toolchain_note_werror(recipe_draft *draft);

/* Whether the recipe is for sources that are linked with others. */
bool toolchain_is_relocatable(recipe_draft *draft);

/* The remedy that goes with every missing or unfit toolchain. */
const char *toolchain_skip_hint(const build_target *target);

#endif
