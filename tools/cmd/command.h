/* Subcommands, and their command lines. */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include "fail.h"
#include "holdings.h"
#include "record.h"

typedef struct {
    records options; /* in the order given, under their long names */
    strings operands;
} arguments;

typedef struct {
    const char *name; /* without the dashes */
    char letter;      /* its short form, or 0 */
    bool required;
    const char *value; /* what the help calls its value, or NULL if it takes none */
    const char *help;
} command_option;

/* The parser, --help, the manual pages and the shells' completions all follow from this. */
typedef struct {
    const char *name, *usage, *summary;
    const char *description, *notes; /* lines before and after the options, or NULL */
    const command_option *options;   /* ends with {0}; NULL for none */
    size_t least_operands, most_operands;
    bool (*run)(const arguments *);
} command;

/* commands.c: those that users run. It ends with NULL. */
extern const command *const user_commands[];

/* Marks the failure as one of usage, whose exit status is 2. Returns false. */
bool command_misused(void);
bool command_was_misused(void);

static inline const char *option_value(const arguments *given, const char *name) {
    strings values = record_values(given->options, name);
    return values.count ? values.at[values.count - 1] : NULL;
}

/* packs.c: the packs in a file that kiln built, with header and index checked. There is at least
 * one. */
bool packs_read(const char *path, packs *out);

/* The one of this name, or with NULL the only one. */
bool packs_read_one(const char *path, const char *name, kiln_view **out);

/* Names the missing files of a library whose images are beside it, on stderr. */
void packs_note_missing(kiln_view *view);

/* A name from a pack must not lead out of a folder, by its own letters or by a symbolic link. */
const char *packs_file_name(const char *name);
bool packs_write_file(const char *path, span bytes);

/* Turns the loader's status into the command's failure. */
bool packs_status(const char *path, kiln_status status);

#endif
