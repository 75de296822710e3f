/* Reads a compiler's command line as the compiler would, by the table of option_table.h. */
#ifndef TOOLCHAIN_COMPILER_OPTIONS_H
#define TOOLCHAIN_COMPILER_OPTIONS_H

#include "fail.h"
#include "option_table.h"
#include "text.h"

typedef struct {
    option_role role;
    const char *name;  /* the table's short name; for any other word, the word */
    const char *value; /* NULL if it takes none */
    strings words;     /* as it was written */
} compiler_option;

typedef VEC(compiler_option) compiler_options;

/* Appends the options of `words`. An options file is replaced by the options in it, and its path is
 * appended to `files`, also when it cannot be read. */
bool compiler_options_parse(option_syntax syntax, strings words, compiler_options *out,
                            strings *files);

/* Whether it has no effect once the source is preprocessed. */
bool option_is_for_preprocessor(const compiler_option *option);

/* The words of the options, in order. */
strings options_words(compiler_options list);

/* An option that is `name` and `value` as two words. */
compiler_option option_with_value(option_role role, const char *name, const char *value);

/* The words of `longer` that are left when each word of `plain` has taken out one of its equals:
 * what a driver added to a tool's command line. */
strings options_added(strings plain, strings longer);

/* Splits a value of nvcc's at the commas that are neither escaped nor in quotes. */
strings options_split_commas(const char *value);

/* Splits the text of an options file into words. */
strings options_split_file(span text);

#endif
