#ifndef STEP_STEPS_H
#define STEP_STEPS_H

#include "command.h"

/* It ends with NULL. */
extern const command *const build_steps[];

#endif
