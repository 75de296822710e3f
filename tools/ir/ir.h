/* The top level of a PTX or LLVM IR file: its kernels, functions and variables, and where the words
 * that decide their visibility stand. */
#ifndef IR_IR_H
#define IR_IR_H

#include "hash.h"
#include "lexer.h"
#include "map.h"

typedef enum { IR_KERNEL, IR_FUNCTION, IR_VARIABLE } ir_kind;
typedef enum { IR_KEEP, IR_EXPORT, IR_HIDE } ir_action;

typedef struct {
    enum { IR_BYTES, IR_UNSIGNED, IR_SIGNED, IR_FLOAT, IR_POINTER } class;
    uint32_t size, align; /* 0 where the IR does not say */
} ir_param;

typedef struct {
    ir_kind kind;
    const char *name;
    bool defined, shared_memory;
    const char *fixed; /* why its visibility cannot change, or NULL */
    VEC(ir_param) params;
    span statement;      /* PTX's variables and functions; of an LLVM variable, the name alone */
    const char *lead;    /* PTX: where the blanks and comments before the statement start */
    span linkage;        /* empty, and where one would go, if there is none */
    span visibility;     /* LLVM: likewise */
    span specifiers;     /* PTX: the space, alignment and type of a variable */
    const char *comma;   /* PTX: the comma before a variable that shares a statement */
    const char *storage; /* LLVM: "global" or "constant", unless externally_initialized */
    const char *initializer; /* LLVM: where a variable's initializer is, or would go */
    ir_action action;
} ir_symbol;

typedef struct {
    const char *name;
    span contents; /* between its braces */
} ir_section;

typedef struct {
    unsigned number;
    span quoted;
} ir_source_file;

typedef struct {
    language language;
    const char *path;
    span text;
    const char *end;    /* of the text, before any trailing NUL */
    const char *target; /* PTX's .target, or LLVM's triple */
    const char *cpu;    /* LLVM's "target-cpu", or NULL */
    unsigned version;   /* PTX ISA, as 10 * major + minor */
    VEC(ir_symbol) symbols;
    VEC(ir_section) sections;
    VEC(ir_source_file) files;
} ir_module;

/* Tells the language from the contents. `text` must be followed by a NUL. */
bool ir_parse(const char *path, span text, ir_module *out);

/* Reads IR that a user wrote or checked out. A byte order mark, CR or CRLF line ends and a
 * missing last newline are undone, so that they change no fingerprint. Bitcode comes back as it is.
 */
bool ir_read_source(const char *path, span *out);

typedef struct {
    ir_action action;
    const char *glob;
    bool matched;
    const char *obstacle; /* a symbol that it named but could not change, with the reason */
} ir_rule;

typedef struct {
    VEC(ir_rule) rules; /* the last that matches a symbol decides */
    bool export_kernels;
} ir_policy;

/* Changes visibility and no other byte. */
span ir_rewrite(ir_module *module, ir_policy *policy);

/* The first rule that matched nothing is the failure. */
bool ir_check_matched(const ir_module *module, const ir_policy *policy);

/* Adds the fingerprint as a visible device variable, in place of any earlier one. */
span ir_stamp(const ir_module *module, kiln_hash fingerprint);

/* One file each: the parser, and how the language spells a change. */
bool ptx_parse(lexer *in, ir_module *out);
void ptx_edit(const ir_module *module, edits *out);
const char *ptx_stamp(kiln_hash fingerprint);
bool llvm_parse(lexer *in, ir_module *out);
void llvm_edit(const ir_module *module, edits *out);
const char *llvm_stamp(kiln_hash fingerprint);

/* An LLVM name or string without its sigil or quotes, and with \XX escapes decoded. */
const char *llvm_name(span text);

/* A word and the blank after it, so that removing it leaves the line tidy. */
static inline span ir_with_blank(span word) {
    word.size += word.size && (word.data[word.size] == ' ' || word.data[word.size] == '\t');
    return word;
}

/* Removes what nvcc derives from the folder or the process: see ptx_stable.c. */
bool ptx_stabilize(const char *path, span text, bool names_too, span *out);

typedef VEC(span) ir_parts;

/* Parts of at least `per_part` kernels each, or the whole text as one part: see ptx_split.c. */
ir_parts ptx_split(const ir_module *module, size_t per_part);

#endif
