/* Macros cover most of CUDA (see kiln_host.h). This pass covers what needs to see a declaration's
 * shape: which __device__ things are variables, extern __shared__ arrays, and <<<>>>. Every edit
 * stays on its line, so the compiler's messages point at the user's source. */
#include "lower.h"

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

/* extern __shared__ T name[];  becomes  static thread_local T (*const name) = <the buffer>; */
static bool lower_dynamic_shared(lexer ahead, edits *out) {
    token name = find_declarator_end(&ahead);
    token open = lex_take(&ahead), close = lex_take(&ahead);
    if (!span_is(open.text, "[") || !span_is(close.text, "]"))
        return lex_fail(&ahead, name.text.data,
                        "on host, extern __shared__ must declare one array of unknown size");
    edit_add(out, name.text, str_format("(*const %s)", span_str(name.text)));
    edit_add(out, open.text, "");
    edit_add(out, close.text, "");
    while (lex_more(&ahead) && !lex_is(&ahead, ";"))
        lex_skip(&ahead);
    edit_add(out, (span){ahead.current.text.data, 0}, " = ::kiln_host::dynamic_shared{}");
    return true;
}

typedef struct {
    VEC(token) words;
    bool kernel, device, shared, external;
} specifier_run;

static bool lower_specifiers(lexer *in, edits *out) {
    specifier_run run = {0};
    while (span_in(in->current.text, specifiers) || lex_is(in, "__attribute__") ||
           lex_is(in, "alignas")) {
        token word = lex_take(in);
        if (lex_is(in, "(") && span_in(word.text, " __attribute__ alignas "))
            lex_skip(in);
        run.kernel = run.kernel || span_is(word.text, "__global__");
        run.device = run.device || span_in(word.text, " __device__ __constant__ __managed__ ");
        run.shared = run.shared || span_is(word.text, "__shared__");
        run.external = run.external || span_is(word.text, "extern");
        PUSH(run.words, word);
    }
    const char *replacement = run.shared ? "static thread_local" : run.kernel ? MARK : "";
    if (run.shared && run.external)
        TRY(lower_dynamic_shared(*in, out));
    if (run.device && !run.shared && !run.external && !lex_is(in, "{")) {
        lexer ahead = *in;
        find_declarator_end(&ahead);
        replacement = span_in(ahead.current.text, " ( operator ") ? "" : MARK;
    }
    EACH(i, run.words) {
        span word = run.words.at[i].text;
        if (span_in(word, " __global__ __device__ __constant__ __managed__ __shared__ ")) {
            edit_add(out, word, replacement);
            replacement = "";
        } else if (run.shared && span_in(word, " static extern ")) {
            edit_add(out, word, "");
        }
    }
    mem_free(run.words.at);
    return true;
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
    char *blank = str_slice(open, in->previous_end);
    for (char *c = blank; *c; c++)
        *c = *c == '\n' ? '\n' : ' ';
    edit_add(out, (span){open, strlen(blank)}, blank);
    lexer ahead = *in;
    lex_skip(&ahead);
    edit_add(out, (span){ahead.previous_end, 0}, ", ::kiln_host_has_no_launch_from_a_kernel()");
    return true;
}

bool lower_cuda(const char *path, span text, span *out) {
    lexer in = lex_open(LANGUAGE_CXX, path, text);
    edits changes = {0};
    while (lex_more(&in)) {
        bool named = lex_accept(&in, "operator"); /* operator<<<T> is no launch */
        if (!named && str_starts(in.current.text.data, "<<<"))
            TRY(lower_launch(&in, &changes));
        else if (in.current.kind == TOKEN_WORD && span_in(in.current.text, specifiers))
            TRY(lower_specifiers(&in, &changes));
        else
            lex_take(&in);
    }
    *out = edit_apply(changes, text);
    return !in.failed;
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
