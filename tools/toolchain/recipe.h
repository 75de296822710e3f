/* A recipe is a file that says how one kind of step runs, and everything that this was worked out
 * from: variables, environment and tools. Steps depend on their recipe, and Make has a recipe
 * rewritten when any of those changed. Since reading an input records it, none can be forgotten. */
#ifndef TOOLCHAIN_RECIPE_H
#define TOOLCHAIN_RECIPE_H

#include "process.h"
#include "settings.h"

typedef struct {
    const settings *from;
    const char *path;
    buffer text;
} recipe_draft;

recipe_draft recipe_begin(const settings *from, const char *path);
void recipe_put(recipe_draft *draft, const char *key, strings values);

/* Each of these records what it returns. A file is known by its contents, or if it is as large as a
 * compiler, by its real path, size and time. */
strings recipe_setting(recipe_draft *draft, const char *name);
const char *recipe_text(recipe_draft *draft, const char *name); /* the first value, or "" */
const char *recipe_environment(recipe_draft *draft, const char *name);
bool recipe_file(recipe_draft *draft, const char *path);           /* whether it exists */
const char *recipe_program(recipe_draft *draft, const char *name); /* its path, or NULL */

/* The command in a variable such as NVCC, else the first of `candidates` that exists. The last word
 * that names a program is the tool itself (as in "ccache nvcc"), and goes to *out_tool. */
bool recipe_command(recipe_draft *draft, const char *variable, strings candidates, strings *out,
                    const char **out_tool);

/* Runs `command --version`. A script can change what it wraps without changing itself, so with
 * `recheck` a script is asked again on every make. */
bool recipe_version(recipe_draft *draft, strings command, bool recheck, const char **out);

/* Records a toolkit's version (1000 * major + 10 * minor), and holds it to the user's minimum. */
bool recipe_require(recipe_draft *draft, const char *setting, const char *tool, unsigned version);

/* The version that follows `marker` in a tool's output, or 0. */
unsigned recipe_parse_version(const char *text, const char *marker);

/* The folder into which `make setup` puts tools. */
const char *recipe_tools_folder(recipe_draft *draft);

/* Why the recipe at `path` must be written again, or NULL. Writes nothing. */
const char *recipe_staleness(const settings *current, const char *path);

/* The same for the files alone, which need no settings. */
bool recipe_files_changed(const char *path);

/* Reads a recipe, and applies its environment. */
bool recipe_load(const char *path, records *out);

#endif
