/* Tokens of PTX, LLVM IR and preprocessed C++, as slices of the input. */
#ifndef IR_LEXER_H
#define IR_LEXER_H

#include "fail.h"
#include "text.h"

typedef enum { LANGUAGE_PTX, LANGUAGE_LLVM, LANGUAGE_CXX } language;

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_STRING, TOKEN_PUNCTUATION } token_kind;

/* A word includes its sigil: ".entry", "%r1", "@name", "@\"quoted name\"". */
typedef struct {
    token_kind kind;
    span text;
} token;

typedef struct {
    language language;
    const char *path, *begin, *end;
    token current;
    const char *previous_end;
    bool failed; /* then every token is TOKEN_END, and the failure's message is set */
} lexer;

/* `text` must be followed by a NUL. */
lexer lex_open(language which, const char *path, span text);

/* Returns the current token and reads the next. */
token lex_take(lexer *in);
bool lex_accept(lexer *in, const char *text);

/* Takes the current token, or the whole group if it opens one. */
void lex_skip(lexer *in);

/* Fails with file, line and a caret. Only the first failure counts. Returns false. */
bool lex_fail(lexer *in, const char *at, const char *message);

static inline bool lex_is(const lexer *in, const char *text) {
    return span_is(in->current.text, text);
}

static inline bool lex_more(const lexer *in) {
    return in->current.kind != TOKEN_END;
}

static inline const char *token_end(token which) {
    return which.text.data + which.text.size;
}

/* Replacements in a text, made in one pass. They must not overlap. */
typedef struct {
    span old;
    const char *text;
    size_t order;
} edit;
typedef VEC(edit) edits;

void edit_add(edits *list, span old, const char *text);
span edit_apply(edits list, span text);

#endif
