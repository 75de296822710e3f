#include "command.h"

static bool misused;

bool command_misused(void) {
    misused = true;
    return false;
}

bool command_was_misused(void) {
    return misused;
}
