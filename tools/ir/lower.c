/* Macros cover most of CUDA (see kiln_host.h). This pass covers what needs to see a declaration's
 * shape: which __device__ things are variables, __shared__, __restrict__ and <<<>>>. Every edit
 * stays on its line, so the compiler's messages point at the user's source. */
#include "lower.h"

#include "map.h"

/* `retain` sets a section flag, by which the front-end step then finds the symbol. */
#define MARK "__attribute__((used, retain))"

static const char specifiers[] = " __global__ __device__ __constant__ __managed__ __shared__ "
                                 "static extern volatile const inline ";

static void skip_angles(lexer *in) {
    for (size_t depth = 0; lex_more(in) && !lex_is(in, ";");) {
        depth += lex_is(in, "<");
        bool last = lex_is(in, ">") && --depth == 0;
        lex_skip(in);
        if (last)
            return;
    }
}

/* Moves to the token that ends a declarator's name: '(' for a function. */
static token find_declarator_end(lexer *in) {
    token name = in->current;
    while (lex_more(in) && !span_in(in->current.text, " ( [ { = ; , operator ")) {
        if (lex_is(in, "<")) {
            skip_angles(in);
        } else if (span_in(in->current.text, " __attribute__ alignas decltype __typeof__ ") ||
                   str_starts(token_end(in->current), " [[")) {
            lex_take(in);
            lex_skip(in);
        } else {
            name = lex_take(in);
        }
    }
    return name;
}

/* One declarator of an extern __shared__ declaration: `name[]` becomes `(&name)[] = <the buffer>`,
 * so that the array keeps its type and its address. Stops at the ',' or ';' after it. */
static bool lower_dynamic_declarator(lexer *ahead, bool repeated, edits *out) {
    token name = find_declarator_end(ahead);
    if (name.kind != TOKEN_WORD || !span_in(ahead->current.text, " [ , ; "))
        return lex_fail(ahead, name.text.data,
                        "on host, extern __shared__ must declare arrays or variables by their "
                        "plain names; use a typedef for this type");
    const char *declared = span_str(name.text);
    /* C++ lets an extern declaration be repeated, but not a reference's. */
    if (repeated)
        declared = str_format("kiln_repeated%zu", out->count);
    edit_add(out, name.text, str_format("(&%s)", declared));
    while (lex_more(ahead) && !span_in(ahead->current.text, " , ; "))
        lex_skip(ahead);
    edit_add(out, (span){ahead->current.text.data, 0}, " = ::kiln_host::dynamic_shared{}");
    return true;
}

/* Where the pass is, and what it has seen. */
typedef struct {
    lexer in;
    edits changes;
    const char *constant;
    lexer statement;    /* at the first token of the current statement or declaration */
    strings scopes;     /* a name for each open brace, the same whenever a namespace is reopened */
    map dynamic_shared; /* the arrays that have been declared, by scope and name */
} lowering;

static void open_scope(lowering *pass) {
    const char *outer = pass->scopes.count ? pass->scopes.at[pass->scopes.count - 1] : "";
    const char *head = pass->statement.current.text.data, *brace = pass->in.current.text.data;
    if (lex_is(&pass->statement, "namespace")) {
        lexer name = pass->statement;
        lex_take(&name);
        PUSH(pass->scopes, str_format("%s::%s", outer, span_str(name.current.text)));
    } else if (str_starts(head, "extern \"C") && pass->in.previous_end[-1] == '"') {
        PUSH(pass->scopes, outer);
    } else {
        PUSH(pass->scopes, str_format("%td", brace - pass->in.begin));
    }
}

static bool lower_dynamic_shared(lowering *pass) {
    lexer ahead = pass->in;
    const char *scope = pass->scopes.count ? pass->scopes.at[pass->scopes.count - 1] : "";
    do {
        lexer peek = ahead;
        const char *key = str_format("%s %s", scope, span_str(find_declarator_end(&peek).text));
        bool repeated = map_tally(&pass->dynamic_shared, key) > 1;
        TRY(lower_dynamic_declarator(&ahead, repeated, &pass->changes));
    } while (lex_accept(&ahead, ","));
    return true;
}

/* Spaces in place of `text`, but for its line breaks. */
static void blank(span text, edits *out) {
    char *spaces = span_str(text);
    for (char *c = spaces; *c; c++)
        *c = *c == '\n' ? '\n' : ' ';
    edit_add(out, text, spaces);
}

typedef struct {
    VEC(token) words;
    bool kernel, device, shared;
} specifier_run;

static specifier_run take_specifiers(lexer *in) {
    specifier_run run = {0};
    while (span_in(in->current.text, specifiers) || lex_is(in, "__attribute__") ||
           lex_is(in, "alignas")) {
        token word = lex_take(in);
        if (lex_is(in, "(") && span_in(word.text, " __attribute__ alignas "))
            lex_skip(in);
        run.kernel |= span_is(word.text, "__global__");
        run.device |= span_in(word.text, " __device__ __constant__ __managed__ ");
        run.shared |= span_is(word.text, "__shared__");
        PUSH(run.words, word);
    }
    return run;
}

/* nvcc takes alignas after __shared__, and C++ only at the start of the declaration. */
static void hoist_alignas(lexer in, const char *end, edits *out) {
    const char *start = in.current.text.data;
    while (in.current.text.data < end && lex_more(&in)) {
        token word = in.current;
        lex_skip(&in);
        if (!span_is(word.text, "alignas") || word.text.data == start)
            continue;
        lex_skip(&in);
        span whole = {word.text.data, (size_t)(in.previous_end - word.text.data)};
        edit_add(out, (span){start, 0}, str_format("%s ", span_str(whole)));
        edit_add(out, whole, "");
    }
}

/* A block's threads share one thread of the CPU, so __shared__ is thread_local. The specifiers may
 * come in any order and on either side of the type, so the whole declaration is read again. */
static bool lower_shared(lowering *pass) {
    lexer name = pass->in, in = pass->statement;
    find_declarator_end(&name);
    bool external = false;
    hoist_alignas(in, name.current.text.data, &pass->changes);
    while (in.current.text.data < name.current.text.data && lex_more(&in)) {
        if (span_in(in.current.text, " static extern __device__ ")) {
            external |= lex_is(&in, "extern");
            edit_add(&pass->changes, lex_take(&in).text, "");
            if (in.current.kind == TOKEN_STRING)
                edit_add(&pass->changes, lex_take(&in).text, "");
        } else if (lex_is(&in, "__shared__")) {
            edit_add(&pass->changes, lex_take(&in).text, "static thread_local");
        } else {
            lex_skip(&in);
        }
    }
    return external ? lower_dynamic_shared(pass) : true;
}

static bool is_constexpr(lexer statement, const char *name) {
    while (lex_more(&statement) && statement.current.text.data < name)
        if (span_is(lex_take(&statement).text, "constexpr"))
            return true;
    return false;
}

/* What takes the place of a __device__ or __constant__ in the current declaration. */
static const char *variable_mark(const lowering *pass) {
    lexer in = pass->in;
    token name = find_declarator_end(&in);
    if (span_in(in.current.text, " ( operator "))
        return "";
    while (lex_is(&in, "["))
        lex_skip(&in);
    if (!span_in(in.current.text, " = { ") || is_constexpr(pass->statement, name.text.data))
        return MARK;
    /* No constructor runs when an image loads, so a value must be known when it is built. */
    return str_format("%s %s", MARK, pass->constant);
}

static bool lower_specifiers(lowering *pass) {
    specifier_run run = take_specifiers(&pass->in);
    bool external = false, inlined = false;
    EACH(i, run.words)
        external |= span_is(run.words.at[i].text, "extern");
    const char *replacement = run.kernel ? MARK : "";
    if (run.device && !external && !lex_is(&pass->in, "{"))
        replacement = variable_mark(pass);
    for (size_t i = 0; i < run.words.count && !run.shared; i++) {
        span word = run.words.at[i].text;
        if (span_in(word, " __global__ __device__ __constant__ __managed__ ")) {
            edit_add(&pass->changes, word, replacement);
            replacement = "";
        } else if (span_is(word, "inline")) {
            /* nvcc takes `inline __forceinline__`. */
            if (inlined)
                edit_add(&pass->changes, word, "");
            inlined = true;
        }
    }
    mem_free(run.words.at);
    return run.shared ? lower_shared(pass) : true;
}

/* C++ compilers take __restrict__ to mean that no barrier can change the memory either. It stays
 * where it is part of a type that is spelled out, as in a template's arguments. */
static void lower_restrict(lexer *in, edits *out) {
    token word = lex_take(in);
    if (in->current.kind == TOKEN_WORD || lex_is(in, ";"))
        edit_add(out, word.text, "");
}

/* k<<<...>>>(args) becomes a call, which still instantiates a template, and a reference to a
 * symbol that nothing defines. The linker drops host code, so only a launch from a kernel fails. */
static bool lower_launch(lexer *in, edits *out) {
    const char *open = in->current.text.data;
    while (!(str_starts(in->current.text.data, ">>>") && in->current.text.data[3] != '>')) {
        if (!lex_more(in))
            return lex_fail(in, open, "this <<< has no >>>");
        lex_skip(in);
    }
    for (int i = 0; i < 3; i++)
        lex_take(in);
    blank((span){open, (size_t)(in->previous_end - open)}, out);
    lexer ahead = *in;
    lex_skip(&ahead);
    edit_add(out, (span){ahead.previous_end, 0}, ", ::kiln_host_has_no_launch_from_a_kernel()");
    return true;
}

/* Takes one token that needs no edit, and keeps track of statements and scopes. */
static void take_plain(lowering *pass) {
    lexer *in = &pass->in;
    if (lex_is(in, "{"))
        open_scope(pass);
    if (lex_is(in, "}") && pass->scopes.count)
        pass->scopes.count--;
    bool ends_statement = span_in(in->current.text, " ; { } ");
    /* operator<<<T> is no launch. */
    if (span_is(lex_take(in).text, "operator") && lex_is(in, "<"))
        lex_take(in);
    if (ends_statement)
        pass->statement = *in;
}

bool lower_cuda(const char *path, span text, const char *constant, span *out) {
    lowering pass = {.in = lex_open(LANGUAGE_CXX, path, text), .constant = constant};
    lexer *in = &pass.in;
    pass.statement = *in;
    while (lex_more(in)) {
        bool word = in->current.kind == TOKEN_WORD;
        if (str_starts(in->current.text.data, "<<<"))
            TRY(lower_launch(in, &pass.changes));
        else if (word && span_in(in->current.text, specifiers))
            TRY(lower_specifiers(&pass));
        else if (word && span_in(in->current.text, " __restrict__ __restrict "))
            lower_restrict(in, &pass.changes);
        else
            take_plain(&pass);
    }
    *out = edit_apply(pass.changes, text);
    return !in->failed;
}

bool lower_hash_tokens(const char *path, span text, kiln_hash *out) {
    buffer tokens = {0};
    lexer in = lex_open(LANGUAGE_CXX, path, text);
    while (lex_more(&in)) {
        /* Of what lies between tokens, only a gap's presence and #pragma lines have a meaning. */
        span gap = {in.previous_end, (size_t)(in.current.text.data - in.previous_end)};
        for (const char *at = gap.data;
             (at = memmem(at, (size_t)(gap.data + gap.size - at), "#pragma", 7)); at++)
            buf_add(&tokens, at, strcspn(at, "\n") + 1);
        if (gap.size)
            buf_char(&tokens, ' ');
        span word = lex_take(&in).text;
        buf_add(&tokens, word.data, word.size);
    }
    *out = kiln_hash_bytes(tokens.data, tokens.size);
    return !in.failed;
}
