/* A group of sources' settings, as `kiln plan` writes them for `kiln configure`: a word such as
 * ":flags:" starts a list. */
#ifndef PLAN_GROUP_SETTINGS_H
#define PLAN_GROUP_SETTINGS_H

#include "settings.h"

/* Works out the targets and their leaders, and puts the ":env:" list into the environment. */
bool settings_parse(strings words, settings *out);

#endif
