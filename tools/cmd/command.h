/* Subcommands, and their command lines. */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include "fail.h"
#include "record.h"
#include "view.h"

typedef struct {
    records options; /* in the order given, under their long names */
    strings operands;
} arguments;

typedef struct {
    const char *name, *usage, *summary, *help;
    const char *options; /* " --json --output= ": '=' takes a value, and "=!" makes it required */
    size_t least, most;  /* operands */
    bool (*run)(const arguments *);
    bool build_step; /* run by kiln.mk */
} command;

extern const command rewrite_command, pack_command, inspect_command, extract_command,
    verify_command, select_command, plan_command, configure_command, front_command,
    assemble_command, types_command, module_command, embed_command, rtc_command, link_command,
    tune_command;
extern const command diff_command, doctor_command;
extern const command compile_commands_command;

extern const command split_command, merge_command, export_command;

/* Marks the failure as one of usage, whose exit status is 2. Returns false. */
bool command_misused(void);

static inline const char *option_value(const arguments *given, const char *name) {
    strings values = record_values(given->options, name);
    return values.count ? values.at[values.count - 1] : NULL;
}

typedef VEC(kiln_view *) packs;

/* packs.c: every pack in a pack file, object, archive, shared library or executable, with its
 * header and index checked. There is at least one. */
bool packs_read(const char *path, packs *out);

/* The pack of this name, or with NULL the only one. */
bool packs_read_one(const char *path, const char *name, kiln_view **out);

/* Names the missing files of a library whose images are beside it, on stderr. */
void packs_note_missing(kiln_view *view);

/* A name from a pack must not lead out of a folder, by its own letters or by a symbolic link. */
const char *packs_file_name(const char *name);
bool packs_write_file(const char *path, span bytes);

/* Turns the loader's status into the command's failure. */
bool packs_status(const char *path, kiln_status status);

#endif
