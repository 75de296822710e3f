/* Make takes any variable name, so a misspelt or misplaced setting would be ignored in silence. */
#ifndef PLAN_MISSPELT_H
#define PLAN_MISSPELT_H

#include "variables.h"

/* A warning for each variable that looks meant for kiln but is no setting. A name that is far from
 * every setting is taken to be the user's own. */
strings misspelt_warnings(const make_variables *all);

#endif
