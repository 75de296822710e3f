/* The user's Make variables, as kiln.mk hands them to `kiln plan`. */
#ifndef PLAN_VARIABLES_H
#define PLAN_VARIABLES_H

#include "fail.h"
#include "map.h"
#include "text.h"

typedef struct {
    strings names; /* sorted */
    map values;
} make_variables;

/* A word is NAME=VALUE, or NAME alone for a variable that kiln does not know and so must not
 * expand. A word that starts with a blank continues the value before it, since Linux limits one
 * argument to 128 KiB. */
make_variables variables_parse(strings words);

bool variable_is_set(const make_variables *all, const char *name);

/* With blanks tidied as $(strip) does; "" if it is not set. */
const char *variable_text(const make_variables *all, const char *name);
const char *variable_untouched(const make_variables *all, const char *name);
strings variable_words(const make_variables *all, const char *name);

/* The words that the shell makes of it, as it does of CFLAGS. */
bool variable_shell_words(const make_variables *all, const char *name, strings *out);

/* The words as paths, in the spelling that Make gives them. */
strings variable_paths(const make_variables *all, const char *name);
const char *path_as_make_spells_it(const char *path);

#endif
