/* What kiln must know of compilers' options: which take a value, and which tool each is for. An
 * option that the table lacks takes no separate value and may change the code, so it goes to the
 * vendor's driver, which is asked where it belongs. */
#ifndef TOOLCHAIN_OPTION_TABLE_H
#define TOOLCHAIN_OPTION_TABLE_H

#include <stddef.h>

/* Whose command line it is. clang, hipcc, g++ and metal share one; so do ptxas and nvlink. */
typedef enum { SYNTAX_NVCC = 1, SYNTAX_GCC = 2, SYNTAX_PTXAS = 4 } option_syntax;

typedef enum {
    VALUE_NONE,
    VALUE_NEXT,     /* -o x; for NVIDIA's tools, also -o=x */
    VALUE_JOINED,   /* -Wp,x */
    VALUE_EITHER,   /* -Ix or -I x */
    VALUE_AND_NEXT, /* -Xarch_gfx90a x: the value is the next word, and the name runs on */
} option_value_form;

typedef enum {
    ROLE_CODE, /* may change the code at any stage */
    ROLE_DEFINE,
    ROLE_UNDEFINE,
    ROLE_PREPROCESSOR,
    ROLE_FRONT_END,     /* its whole effect is in the IR */
    ROLE_INPUT_FILE,    /* the same, and the value is a file that the front end reads */
    ROLE_HOST_COMPILER, /* chooses the compiler that preprocesses for nvcc */
    ROLE_BACK_END,
    ROLE_MESSAGES,  /* changes only what a tool prints */
    ROLE_HOST_CODE, /* for the host's half of a source, or the host's linker */

    /* The value holds options for another tool. */
    ROLE_TO_PREPROCESSOR,
    ROLE_TO_HOST_COMPILER,
    ROLE_TO_DEVICE_COMPILER,
    ROLE_TO_CLANG_CC1,
    ROLE_TO_PTXAS,
    ROLE_TO_DEVICE_LINKER,
    ROLE_OPTIONS_FILE,

    /* kiln does these jobs itself, so no tool gets the option. */
    ROLE_DEPENDENCIES,
    ROLE_PARALLELISM,
    ROLE_TARGET,
    ROLE_OUTPUT,
    ROLE_LINK_TIME_OPTIMIZATION,
} option_role;

typedef struct {
    const char *name;
    const char *long_name; /* NULL if it is `name` with a second dash, or if there is none */
    unsigned syntaxes;
    option_value_form value;
    option_role role;
} option_rule;

/* Sorted by `name`, as strcmp orders them. */
extern const option_rule option_table[];
extern const size_t option_table_count;

#endif
