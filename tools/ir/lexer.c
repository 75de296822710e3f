#include "lexer.h"

enum { EXCERPT_REACH = 60, LONGEST_RAW_DELIMITER = 16 };

static token end_token(const lexer *in) {
    return (token){.kind = TOKEN_END, .text = {in->end, 0}};
}

bool lex_fail(lexer *in, const char *at, const char *message) {
    if (!in->failed) {
        size_t line = 1;
        const char *start = in->begin;
        for (const char *c = in->begin; (c = memchr(c, '\n', (size_t)(at - c))); start = ++c)
            line++;
        size_t column = (size_t)(at - start);
        size_t lead = column < EXCERPT_REACH ? column : EXCERPT_REACH;
        size_t tail = strcspn(at, "\r\n");
        char *excerpt = str_slice(at - lead, at + (tail < EXCERPT_REACH ? tail : EXCERPT_REACH));
        for (char *c = excerpt; *c; c++)
            if ((unsigned char)*c < ' ')
                *c = ' ';
        fail_set("%s:%zu:%zu: %s\n  %s\n  %*s^", in->path, line, column + 1, message, excerpt,
                 (int)lead, "");
    }
    in->failed = true;
    in->current = end_token(in);
    return false;
}

/* To LLVM a carriage return alone ends a comment. To ptxas and the driver it does not, so in a file
 * with such line ends the first comment would hide every kernel. */
static const char *line_end(lexer *in, const char *at) {
    const char *first = at + strcspn(at, "\r\n"), *end = first + strcspn(first, "\n");
    if (in->language == LANGUAGE_LLVM)
        return first;
    bool hides_text = first + strspn(first, " \t\r") < end;
    bool hides_the_rest = hides_text && !end[strspn(end, " \t\r\n")];
    if (in->language == LANGUAGE_PTX && hides_the_rest)
        lex_fail(in, at,
                 "lines end in a carriage return alone, so ptxas takes the rest of the file for "
                 "part of this comment; save it with Unix or Windows line ends");
    return end;
}

/* The end of the comment at `at`, or `at` itself. Preprocessor lines count as comments. */
static const char *comment_end(lexer *in, const char *at) {
    if (at[0] == '/' && at[1] == '*') {
        const char *close = memmem(at + 2, (size_t)(in->end - at - 2), "*/", 2);
        if (!close)
            lex_fail(in, at, "this comment is never closed; is the file truncated?");
        return close ? close + 2 : in->end;
    }
    bool to_line_end =
        in->language == LANGUAGE_LLVM ? *at == ';' : *at == '#' || (at[0] == '/' && at[1] == '/');
    return to_line_end ? line_end(in, at) : at;
}

/* LLVM's strings may span lines and escape a quote as \22; the others use \" and may not. */
static const char *string_end(lexer *in, const char *at) {
    bool llvm = in->language == LANGUAGE_LLVM;
    for (const char *c = at + 1; c < in->end && (llvm || *c != '\n'); c++) {
        if (*c == *at)
            return c + 1;
        /* ptxas knows no escapes, so "C:\\" may be whole; nvcc writes \\" all the same. */
        bool closes = in->language == LANGUAGE_PTX && *c == '\\' && c[1] == '"' &&
                      c[2 + strcspn(c + 2, "\"\n")] != '"';
        c += !llvm && *c == '\\' && c + 1 < in->end && !closes;
    }
    lex_fail(in, at, "this string is never closed; is the file truncated?");
    return in->end;
}

static const char *raw_string_end(lexer *in, const char *quote) {
    size_t length = strcspn(quote + 1, "(");
    const char *close = length <= LONGEST_RAW_DELIMITER
                            ? strstr(quote, str_format(")%.*s\"", (int)length, quote + 1))
                            : NULL;
    if (!close)
        lex_fail(in, quote, "this raw string is never closed");
    return close ? close + length + 2 : in->end;
}

static bool continues_word(const lexer *in, char c) {
    if (is_word_char(c) || c == '$')
        return true;
    return in->language == LANGUAGE_LLVM ? c == '.' || c == '-'
                                         : in->language == LANGUAGE_CXX && (c & 0x80);
}

static bool is_sigil(const lexer *in, char c) {
    if (in->language == LANGUAGE_LLVM)
        return c == '@' || c == '%' || c == '$' || c == '!' || c == '#';
    return in->language == LANGUAGE_PTX && (c == '.' || c == '%');
}

static token scan(lexer *in, const char *at) {
    const char *end = at + 1;
    token_kind kind = TOKEN_WORD;
    if (*at == '"' || (*at == '\'' && in->language == LANGUAGE_CXX)) {
        kind = TOKEN_STRING;
        end = string_end(in, at);
    } else if (is_sigil(in, *at) && at[1] == '"') {
        end = string_end(in, at + 1);
    } else if (is_sigil(in, *at) || continues_word(in, *at)) {
        while (continues_word(in, *end) ||
               (is_digit(*at) && (*end == '.' || (*end == '\'' && is_word_char(end[1])))))
            end++;
        if (*end == '"' && in->language == LANGUAGE_CXX &&
            span_in((span){at, (size_t)(end - at)}, " R LR uR UR u8R ")) {
            kind = TOKEN_STRING;
            end = raw_string_end(in, end);
        }
    } else {
        kind = TOKEN_PUNCTUATION;
        if (*at & 0x80)
            lex_fail(in, at, "a character outside ASCII, perhaps a no-break space; retype it");
    }
    return (token){.kind = kind, .text = {at, (size_t)(end - at)}};
}

static void read_from(lexer *in, const char *at) {
    in->previous_end = at;
    for (const char *before = in->end; at != before && at < in->end;) {
        before = at;
        while (*at == ' ' || (*at >= '\t' && *at <= '\r'))
            at++;
        at = comment_end(in, at);
    }
    token next = at < in->end ? scan(in, at) : end_token(in);
    if (!in->failed)
        in->current = next;
}

lexer lex_open(language which, const char *path, span text) {
    /* PTX that was cut out of a binary keeps its terminator. */
    while (text.size && text.data[text.size - 1] == 0)
        text.size--;
    lexer in = {.language = which, .path = path, .begin = text.data, .end = text.data + text.size};
    const char *nul = memchr(text.data, 0, text.size);
    if (nul)
        lex_fail(&in, nul, "a NUL byte: this is not text, or is UTF-16; save it as UTF-8");
    else
        read_from(&in, text.data + (span_starts(text, "\xef\xbb\xbf") ? 3 : 0));
    return in;
}

token lex_take(lexer *in) {
    token taken = in->current;
    read_from(in, token_end(taken));
    return taken;
}

bool lex_accept(lexer *in, const char *text) {
    bool present = lex_is(in, text);
    if (present)
        lex_take(in);
    return present;
}

/* Function bodies are nearly all of a file, and only their brackets, strings and comments matter.
 */
static const char *group_end(lexer *in, const char *open) {
    char close = (char)(*open == '(' ? ')' : *open + 2);
    const char stops[] = {*open, close, '"', '/', in->language == LANGUAGE_LLVM ? ';' : '#', 0};
    size_t depth = 0;
    for (const char *at = open; (at += strcspn(at, stops)) < in->end;) {
        const char *after = *at == '"' ? string_end(in, at) : comment_end(in, at);
        depth += *at == *open;
        if (*at == close && --depth == 0)
            return at + 1;
        at = after > at ? after : at + 1;
    }
    return NULL;
}

static bool is_one_of(token which, const char *characters) {
    return which.kind == TOKEN_PUNCTUATION && strchr(characters, *which.text.data);
}

void lex_skip(lexer *in) {
    const char *open = in->current.text.data, *end = NULL;
    if (!is_one_of(in->current, "([{")) {
        lex_take(in);
        return;
    }
    if (in->language != LANGUAGE_CXX)
        end = group_end(in, open);
    for (size_t depth = 0; in->language == LANGUAGE_CXX && !end && lex_more(in); lex_take(in)) {
        depth += is_one_of(in->current, "([{");
        if (is_one_of(in->current, ")]}") && --depth == 0)
            end = token_end(in->current);
    }
    if (end)
        read_from(in, end);
    else
        lex_fail(in, open, "this bracket is never closed; is the file truncated?");
}

void edit_add(edits *list, span old, const char *text) {
    PUSH(*list, (edit){.old = old, .text = text, .order = list->count});
}

static int by_position(const void *left, const void *right) {
    const edit *a = left, *b = right;
    if (a->old.data != b->old.data)
        return a->old.data < b->old.data ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

span edit_apply(edits list, span text) {
    if (list.count == 0)
        return text;
    SORT(list, by_position);
    buffer out = {0};
    const char *at = text.data;
    EACH(i, list) {
        span old = list.at[i].old;
        if (old.data > at)
            buf_add(&out, at, (size_t)(old.data - at));
        buf_text(&out, list.at[i].text);
        if (old.data + old.size > at)
            at = old.data + old.size;
    }
    buf_add(&out, at, (size_t)(text.data + text.size - at));
    return buf_span(&out);
}
