/* The scripts by which shells complete kiln's commands and options. */
#ifndef MAIN_COMPLETION_H
#define MAIN_COMPLETION_H

#include "help.h"

span completion_for_bash(command_list commands);
span completion_for_zsh(command_list commands);
span completion_for_fish(command_list commands);

#endif
