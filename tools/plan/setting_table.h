/* Every setting that a user can give the build. The variables that kiln.mk hands over, the keywords
 * of kiln_add_library, the checks on values and the tables in docs/make.md all come from here. */
#ifndef PLAN_SETTING_TABLE_H
#define PLAN_SETTING_TABLE_H

#include "fail.h"
#include "text.h"

typedef enum {
    STEP_FRONT,
    STEP_TYPES,
    STEP_ASSEMBLE,
    STEP_LINK,
    STEP_MODULE,
    STEP_EMBED,
    STEP_KIND_COUNT
} step_kind;

typedef enum {
    SCOPE_LIBRARY,           /* <name>.setting */
    SCOPE_LIBRARY_OR_SOURCE, /* also <name>.<source>.setting */
    SCOPE_SOURCE,            /* only that */
    SCOPE_BUILD,             /* a Make variable for all libraries */
    SCOPE_ENVIRONMENT        /* likewise, but tools read it from their environment */
} setting_scope;

typedef enum {
    SETTING_TEXT,    /* taken as written */
    SETTING_FILES,   /* paths that Make must be able to name */
    SETTING_FLAGS,   /* split into words by the shell's rules */
    SETTING_COMMAND, /* likewise */
    SETTING_SWITCH,
    SETTING_NUMBER,
    SETTING_CHOICE
} setting_kind;

typedef struct {
    const char *name;
    setting_scope scope;
    setting_kind kind;
    unsigned steps;      /* 1 << step_kind, for each step whose recipe may record it */
    const char *key;     /* what recipes call it, where that is not its name */
    const char *choices; /* " one two " */
    const char *help;    /* Markdown */
} setting;

extern const setting setting_table[];
extern const size_t setting_count;

/* The names of the environment variables that recipes read, the vendors' own among them. */
strings setting_environment(void);

/* As in `kiln front`. */
const char *step_name(step_kind kind);

const setting *setting_named(const char *name); /* or NULL */
const char *setting_key(const setting *which);
bool setting_is_for_library(const setting *which);
bool setting_is_for_source(const setting *which);
bool setting_is_global(const setting *which);

/* Holds a value to its kind. `variable` is the name that the user wrote. */
bool setting_check(const setting *which, const char *variable, const char *value);

/* The characters that Make cannot have in a file name, blanks aside. */
#define MAKE_SPECIALS ":;=%\\*?[()|'\",<>$#"

#endif
