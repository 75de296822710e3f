/* A program that shares a header with its kernels wants launchers that take its own types. The
 * generated header can tell that such a header was included by its include guard. Debug
 * information has neither the guard nor how C spells the type, and CUDA 13's not even the type's
 * namespace, so they are read from the file that defines it. */
#include "declared.h"

#include "file.h"

typedef struct {
    const char *prefix; /* "ns::Outer::" */
    bool nested;        /* in a class or function, where host code may be unable to name a type */
} scope;

/* A place where a name may be given to a type. */
typedef struct mention {
    uint64_t line;
    scope in;
    const char *keyword; /* "struct", "union", "enum" or "class"; "" for a typedef */
    struct mention *next;
} mention;

typedef struct {
    const char *guard;
    map mentions;
    bool open; /* it has no class, and nothing private */
} home;

typedef struct {
    lexer in;
    home *out;
    VEC(scope) scopes;
    const char *counted; /* lines are counted up to here */
    uint64_t line;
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
    return state->scopes.count ? state->scopes.at[state->scopes.count - 1] : (scope){"", false};
}

static void add_mention(scanner *state, span name, const char *keyword) {
    for (; state->counted < name.data; state->counted++)
        state->line += *state->counted == '\n';
    const char *key = span_str(name);
    mention *added = NEW(mention);
    *added = (mention){state->line, innermost(state), keyword, map_get(&state->out->mentions, key)};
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
    PUSH(state->scopes,
         (scope){str_format("%s%s", outer.prefix, buf_str(&path)), outer.nested || !is_namespace});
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
            PUSH(state->scopes,
                 (scope){outer.prefix, outer.nested || previous.kind != TOKEN_STRING});
        } else if (span_is(next.text, "}")) {
            state->scopes.count -= state->scopes.count > 0;
            if (state->in.current.kind == TOKEN_WORD)
                add_mention(state, state->in.current.text, "");
        } else if (span_in(next.text, " private protected ")) {
            state->out->open = false;
        } else if (may_open_namespace(next.text)) {
            state->out->guard = "";
        }
        previous = next;
    }
}

static home *read_home(const char *path) {
    home *out = NEW(home);
    span text;
    out->guard = "";
    if (!file_read(path, &text))
        return out;
    if (!span_in(str_span(path_extension(path)), " cu hip "))
        out->guard = find_guard(text);
    out->open = true;
    scanner state = {lex_open(LANGUAGE_CXX, path, text), out, {0}, text.data, 1};
    scan(&state);
    out->open = out->open && !state.in.failed;
    return out;
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

static const mention *nearest_mention(const home *file, const char *name, uint64_t line) {
    const char *end = name + strcspn(name, "<"), *start = end;
    while (start > name && start[-1] != ':')
        start--;
    const mention *best = NULL;
    for (const mention *next = map_get(&file->mentions, str_slice(start, end)); next;
         next = next->next)
        if (!best || distance(next->line, line) <= distance(best->line, line))
            best = next;
    return best;
}

void type_find_home(type_reader *reader, const die *entry, type *of) {
    const char *path =
        entry->file < reader->debug.files.count ? reader->debug.files.at[entry->file] : "";
    if (!*of->name)
        return;
    if (!map_get(&reader->headers, path))
        map_put(&reader->headers, path, read_home(path));
    const home *file = map_get(&reader->headers, path);
    const mention *found = nearest_mention(file, of->name, entry->line);
    of->plain = of->plain && found && file->open;
    if (!found)
        return;
    if (strcspn(of->name, ":") >= strcspn(of->name, "<"))
        of->name = str_format("%s%s", found->in.prefix, of->name);
    if (found->in.nested || strchr(of->name, '<') || str_starts(of->name, "std::"))
        return;
    of->guard = file->guard;
    if (!strchr(of->name, ':'))
        of->spelling = *found->keyword ? str_format("%s %s", found->keyword, of->name) : of->name;
}
