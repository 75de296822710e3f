/* A library's build-time assertions: <name>.require, .forbid and the .max_ caps.
 *
 * Each check adds the rules that met a kernel to `matched`, which the build carries up to `embed`,
 * where a rule that met none is an error. */
#ifndef ASSERTIONS_ASSERTIONS_H
#define ASSERTIONS_ASSERTIONS_H

#include "ir.h"
#include "recipe.h"
#include "view.h"

/* For an assemble recipe, and for the embed recipe. */
bool assertions_configure_ir(recipe_draft *draft);
bool assertions_configure_library(recipe_draft *draft);

bool assertions_check_ir(records recipe, const ir_module *ir, strings *matched);

/* The caps hold for finished images, and so for prebuilt ones too. */
bool assertions_check_caps(records recipe, kiln_view *view, const char *source, strings *matched);

bool assertions_check_matched(records recipe, strings matched);

#endif
