#include "header_scan.h"

#include "file.h"
#include "lexer.h"

typedef struct {
    lexer in;
    scanned_header *out;
    VEC(scope) scopes;
    const char *counted; /* lines are counted up to here */
    uint64_t line;
    bool after_template; /* the declaration that is being read began with `template` */
} scanner;

static const char *find_guard(span text) {
    const char *at = text.data + (span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
    const char *tested = NULL;
    while (*(at += strspn(at, " \t\r\n"))) {
        const char *end = str_starts(at, "/*") ? strstr(at, "*/") : at + strcspn(at, "\r\n");
        if (!end || (*at != '/' && *at != '#'))
            break;
        strings words = str_split(*at == '#' ? str_slice(at, end) : "", "#!() \t");
        at = end + (*end == '*' ? 2 : 0);
        if (words.count < 2 || str_equal(words.at[0], "pragma"))
            continue;
        if (tested)
            return str_equal(words.at[0], "define") && str_equal(words.at[1], tested) ? tested : "";
        if (str_equal(words.at[0], "ifndef"))
            tested = words.at[1];
        else if (words.count > 2 && str_equal(words.at[0], "if") &&
                 str_equal(words.at[1], "defined"))
            tested = words.at[2];
        else
            break;
    }
    return "";
}

static scope innermost(const scanner *state) {
    return state->scopes.count ? state->scopes.at[state->scopes.count - 1] : (scope){.prefix = ""};
}

static void add_mention(scanner *state, span name, const char *keyword) {
    for (; state->counted < name.data; state->counted++)
        state->line += *state->counted == '\n';
    const char *key = span_str(name);
    mention *added = NEW(mention);
    *added = (mention){.name = key,
                       .line = state->line,
                       .in = innermost(state),
                       .keyword = keyword,
                       .next = map_get(&state->out->mentions, key)};
    PUSH(state->out->all, added);
    map_put(&state->out->mentions, key, added);
}

/* After `namespace`, `struct` or the like: if a body follows, opens its scope. */
static void scan_head(scanner *state, span keyword) {
    lexer ahead = state->in;
    bool is_namespace = span_is(keyword, "namespace");
    buffer path = {0};
    span name = {0};
    while (ahead.current.kind == TOKEN_WORD || lex_is(&ahead, "(") ||
           (is_namespace && lex_is(&ahead, ":"))) {
        token word = ahead.current;
        lex_skip(&ahead);
        if (word.kind != TOKEN_WORD || lex_is(&ahead, "(") ||
            span_in(word.text, " class struct final inline "))
            continue;
        name = word.text;
        path.size = is_namespace ? path.size : 0;
        buf_format(&path, "%s::", span_str(name));
    }
    if (lex_is(&ahead, ":") || lex_is(&ahead, "<"))
        while (lex_more(&ahead) && !span_in(ahead.current.text, " { ; ( "))
            lex_take(&ahead);
    if (!lex_accept(&ahead, "{"))
        return;
    if (!is_namespace && name.size)
        add_mention(state, name, span_str(keyword));
    state->out->open = state->out->open && !span_is(keyword, "class");
    scope outer = innermost(state);
    PUSH(state->scopes, (scope){.prefix = str_format("%s%s", outer.prefix, buf_str(&path)),
                                .nested = outer.nested || !is_namespace,
                                .in_template = outer.in_template || state->after_template,
                                .hidden = outer.hidden || outer.restricted,
                                .restricted = span_is(keyword, "class")});
    state->after_template = false;
    state->in = ahead;
}

/* A macro that opens a namespace hides it from this scan. */
static bool may_open_namespace(span word) {
    return memmem(word.data, word.size, "NAMESPACE", strlen("NAMESPACE")) != NULL;
}

static void scan(scanner *state) {
    for (token previous = {0}; lex_more(&state->in);) {
        token next = lex_take(&state->in);
        scope outer = innermost(state);
        if (span_in(next.text, " namespace struct union enum class ")) {
            scan_head(state, next.text);
        } else if (span_is(next.text, "{")) {
            bool is_body = previous.kind != TOKEN_STRING; /* else it follows extern "C" */
            PUSH(state->scopes, (scope){.prefix = outer.prefix,
                                        .nested = outer.nested || is_body,
                                        .hidden = outer.hidden || is_body});
            state->after_template = false;
        } else if (span_in(next.text, " template ; ")) {
            state->after_template = span_is(next.text, "template");
        } else if (span_is(next.text, "}")) {
            state->scopes.count -= state->scopes.count > 0;
            if (state->in.current.kind == TOKEN_WORD)
                add_mention(state, state->in.current.text, "");
        } else if (span_in(next.text, " private protected public ")) {
            bool restricted = !span_is(next.text, "public");
            state->out->open = state->out->open && !restricted;
            if (state->scopes.count && lex_is(&state->in, ":"))
                state->scopes.at[state->scopes.count - 1].restricted = restricted;
        } else if (may_open_namespace(next.text)) {
            state->out->guard = "";
        }
        previous = next;
    }
}

scanned_header *header_scan(const char *path) {
    scanned_header *out = NEW(scanned_header);
    span text;
    out->guard = "";
    if (!file_read(path, &text))
        return out;
    if (!span_in(str_span(path_extension(path)), " cu hip "))
        out->guard = find_guard(text);
    out->open = true;
    scanner state = {
        .in = lex_open(LANGUAGE_CXX, path, text), .out = out, .counted = text.data, .line = 1};
    scan(&state);
    out->open = out->open && !state.in.failed;
    return out;
}
