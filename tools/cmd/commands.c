/* The commands that users run, in the order in which --help lists them. */
#include "command.h"

extern const command shrink_command, rewrite_command, pack_command, inspect_command,
    extract_command, verify_command, select_command, diff_command, doctor_command, split_command,
    merge_command, export_command, tune_command;

const command *const user_commands[] = {
    &shrink_command,  &rewrite_command,
    &pack_command,    &inspect_command,
    &extract_command, &verify_command,
    &select_command,  &diff_command,
    &doctor_command,  &split_command,
    &merge_command,   &export_command,
    &tune_command,    NULL,
};
