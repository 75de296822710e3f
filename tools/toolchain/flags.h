/* A library's flags, as the recipes of every vendor take them. */
#ifndef TOOLCHAIN_FLAGS_H
#define TOOLCHAIN_FLAGS_H

#include "macros.h"
#include "recipe.h"
#include "targets.h"

/* Where a vendor's flags come from, besides <name>.flags. */
typedef struct {
    option_syntax syntax;
    const char *setting;        /* "cuda_flags" */
    const char *before, *after; /* environment variables with more flags, or NULL */
} flag_sources;

typedef struct {
    compiler_options options; /* in order, with options files read, less what kiln does itself */
    buffer macros;            /* the #defines that cannot go on a command line */
    strings warnings;         /* about options that no tool gets */
} library_flags;

/* Records the settings, and every file that a flag makes a tool read. */
bool flags_read(recipe_draft *draft, const flag_sources *from, library_flags *out);

/* Adds the options of one more setting or tool to `out`, recording its options files. */
bool flags_parse(recipe_draft *draft, option_syntax syntax, strings words, compiler_options *out);

/* Appends what every front end gets: kiln's generated headers and include path, then the flags. */
bool flags_add_to_front_end(recipe_draft *draft, const library_flags *flags, strings *argv);

void flags_warn(strings warnings);

/* Whether no earlier target of the library is this vendor's, so that a warning is printed once. */
bool flags_is_first_of_vendor(const recipe_draft *draft, const build_target *target);

/* For a compiler with gcc's command line and one target: reads <name>.flags and the vendor's own
 * setting, prints the warnings, and appends what every front end gets. */
bool toolchain_add_flags(recipe_draft *draft, const char *vendor_flags, strings *argv);

/* The same flags, less those that only the preprocessor reads. */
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
