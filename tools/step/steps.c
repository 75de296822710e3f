/* The steps that the Make rules run, in the order in which --help lists them. */
#include "steps.h"

extern const command settings_command, plan_command, recheck_command, configure_command,
    front_command, assemble_command, types_command, link_command, module_command, embed_command,
    rtc_command, compile_commands_command;

const command *const build_steps[] = {
    &settings_command,
    &plan_command,
    &recheck_command,
    &configure_command,
    &front_command,
    &assemble_command,
    &types_command,
    &link_command,
    &module_command,
    &embed_command,
    &rtc_command,
    &compile_commands_command,
    NULL,
};
