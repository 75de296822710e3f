/* Scratch in LLVM IR. The markers are inline assembly, which the optimizer neither merges nor takes
 * for a call of an unknown function:
 *
 *   %p = call i64 asm sideeffect "kiln.scratch $0, $1, $2", "=v,n,n,~{memory}"(i64 1024, i64 16)
 *   call void asm sideeffect "kiln.release", "~{memory}"() */
#include "scratch.h"

#include "ir.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    routine *of;
    span close;        /* the ')' of its parameters */
    const char *entry; /* where its first instruction is */
} definition;

typedef struct {
    lexer in;
    program whole;
    VEC(definition) definitions;
    map declared;
    edits changes;
} reader;

static bool at_sigil(const lexer *in, char sigil) {
    return in->current.kind == TOKEN_WORD && *in->current.text.data == sigil;
}

static bool is_followed_by(lexer ahead, const char *text) {
    lex_take(&ahead);
    return lex_is(&ahead, text);
}

static void take_mention(reader *state, const char *where) {
    if (at_sigil(&state->in, '@') && !str_starts(where, "llvm."))
        map_put(&state->whole.addressed, llvm_name(state->in.current.text), where);
    lex_take(&state->in);
}

/* Takes "(...)", and gives its ')', or all of it if it is empty. `numbers` gets the last two. */
static span take_list(reader *state, const char *where, uint64_t numbers[2]) {
    lexer *in = &state->in;
    const char *open = in->current.text.data;
    bool empty = is_followed_by(*in, ")");
    for (size_t depth = 0; lex_more(in);) {
        depth += lex_is(in, "(");
        if (lex_is(in, ")") && --depth == 0)
            break;
        if (is_digit(*in->current.text.data)) {
            numbers[0] = numbers[1];
            numbers[1] = strtoull(in->current.text.data, NULL, 10);
        }
        take_mention(state, where);
    }
    span close = lex_take(in).text;
    return empty ? (span){open, (size_t)(close.data + 1 - open)} : close;
}

static void add_to_list(edits *out, span close, const char *item) {
    edit_add(out, close, str_format(close.size == 1 ? ", %s)" : "(%s)", item));
}

/* From after `call`. `start` is the instruction's, and `keyword` is its `tail` or `call`. */
static void read_call(reader *state, routine *in_routine, const char *start, const char *keyword) {
    lexer *in = &state->in;
    const char *assembly = NULL;
    uint64_t numbers[2] = {0, 0};
    while (lex_more(in) && !lex_is(in, "}") &&
           !((at_sigil(in, '@') || at_sigil(in, '%') || in->current.kind == TOKEN_STRING) &&
             is_followed_by(*in, "("))) {
        if (in->current.kind == TOKEN_STRING && !assembly)
            assembly = in->current.text.data + 1;
        lex_skip(in);
    }
    bool direct = at_sigil(in, '@');
    span callee = lex_take(in).text;
    event next = {.kind = EVENT_CALL, .operands = take_list(state, in_routine->name, numbers)};
    if (assembly && str_starts(assembly, "kiln.")) {
        while (at_sigil(in, '#') || at_sigil(in, '!') || lex_is(in, ","))
            lex_take(in);
        next = str_starts(assembly, SCRATCH_MARKER)
                   ? (event){.kind = EVENT_REQUEST, .bytes = numbers[0], .align = numbers[1]}
                   : (event){.kind = EVENT_RELEASE};
        start = keyword;
    }
    next.text = (span){start, (size_t)(in->previous_end - start)};
    next.name = direct ? llvm_name(callee) : NULL;
    if (direct || next.kind != EVENT_CALL)
        PUSH(in_routine->events, next);
    else if (!assembly)
        in_routine->indirect_call = span_str(next.text);
}

static const char *label_name(span text) {
    return llvm_name(*text.data == '%' || *text.data == '"'
                         ? text
                         : str_span(str_format("%%%s", span_str(text))));
}

/* Metadata has colons too, but not after a line's first word. */
static bool at_label(const lexer *in) {
    const char *before = in->previous_end;
    return in->current.kind != TOKEN_PUNCTUATION && *token_end(in->current) == ':' &&
           (before[-1] == '{' || memchr(before, '\n', (size_t)(in->current.text.data - before)));
}

static void read_body(reader *state, routine *of) {
    lexer *in = &state->in;
    const char *start = NULL; /* of an instruction that has only had "%name =" so far */
    for (size_t depth = 1; lex_more(in) && depth;) {
        const char *here = in->current.text.data;
        if (at_sigil(in, '%') && is_followed_by(*in, "=")) {
            lex_take(in);
            lex_take(in);
            start = here;
            continue;
        }
        depth += lex_is(in, "{");
        depth -= lex_is(in, "}");
        if (at_label(in)) {
            PUSH(of->events, (event){.kind = EVENT_LABEL, .name = label_name(lex_take(in).text)});
        } else if (span_in(in->current.text, " call tail musttail notail ")) {
            lex_take(in);
            read_call(state, of, start ? start : here, here);
        } else if (lex_accept(in, "label")) {
            PUSH(of->events, (event){.kind = EVENT_JUMP, .name = label_name(lex_take(in).text)});
        } else if (lex_accept(in, "ret")) {
            PUSH(of->events, (event){.kind = EVENT_RETURN});
        } else {
            take_mention(state, of->name);
        }
        start = NULL;
        if (at_label(in)) /* no block falls through to the next */
            PUSH(of->events, (event){.kind = EVENT_END});
    }
}

static void read_function(reader *state) {
    lexer *in = &state->in;
    bool defined = span_is(lex_take(in).text, "define"), kernel = false, local = false;
    for (; lex_more(in) && !at_sigil(in, '@'); lex_skip(in)) {
        kernel = kernel || lex_is(in, "amdgpu_kernel");
        local = local || span_in(in->current.text, " internal private ");
    }
    if (!lex_more(in))
        return;
    const char *name = llvm_name(lex_take(in).text);
    map_tally(&state->declared, name);
    if (!defined)
        return;
    definition next = {.of = program_add(&state->whole, name, kernel),
                       .close = take_list(state, name, (uint64_t[2]){0, 0})};
    next.of->visible = !local;
    while (lex_more(in) && !lex_accept(in, "{"))
        lex_skip(in);
    lexer first = *in;
    if (at_label(&first)) {
        lex_take(&first);
        lex_take(&first);
    }
    next.entry = first.current.text.data;
    read_body(state, next.of);
    PUSH(state->definitions, next);
}

static void read_module(reader *state) {
    const char *variable = "";
    for (lexer *in = &state->in; lex_more(in);) {
        if (lex_is(in, "define") || lex_is(in, "declare")) {
            read_function(state);
        } else if (at_sigil(in, '@') && is_followed_by(*in, "=")) {
            variable = llvm_name(lex_take(in).text);
        } else if (at_sigil(in, '!') && is_followed_by(*in, "=")) {
            variable = "llvm.metadata";
            lex_take(in);
        } else {
            /* The optimizer's finding that a kernel never reads its block's index no longer holds.
             */
            if (span_starts(in->current.text, "\"amdgpu-no-workgroup-id-"))
                edit_add(&state->changes, in->current.text, "\"kiln-scratch\"");
            take_mention(state, variable);
        }
    }
}

static const char *kernel_start(const routine *kernel) {
    buffer out = {0};
    for (const char *axis = "xyz"; *axis; axis++)
        buf_format(&out,
                   "%%kiln.id.%c = call i32 @llvm.amdgcn.workgroup.id.%c()\n  %%kiln.%c = zext i32 "
                   "%%kiln.id.%c to i64\n  ",
                   *axis, *axis, *axis, *axis);
    buf_format(&out,
               "%%kiln.width = and i64 %%kiln.grid, 4294967295\n  "
               "%%kiln.height = lshr i64 %%kiln.grid, 32\n  "
               "%%kiln.planes = mul i64 %%kiln.z, %%kiln.height\n  "
               "%%kiln.row = add i64 %%kiln.planes, %%kiln.y\n  "
               "%%kiln.rows = mul i64 %%kiln.row, %%kiln.width\n  "
               "%%kiln.block = add i64 %%kiln.rows, %%kiln.x\n  "
               "%%kiln.offset = mul i64 %%kiln.block, %" PRIu64 "\n  "
               "%%kiln.frame = add i64 %%kiln.scratch, %%kiln.offset\n  ",
               scratch_stride(kernel));
    return out.data;
}

static const char *escaped(const char *text) {
    buffer out = {0};
    for (; *text; text++)
        buf_format(&out, is_word_char(*text) || *text == ' ' ? "%c" : "\\%02X",
                   (unsigned char)*text);
    return buf_str(&out);
}

static void edit_definition(reader *state, const definition *of) {
    edits *out = &state->changes;
    const routine *user = of->of;
    add_to_list(out, of->close,
                user->kernel ? "i64 %kiln.scratch, i64 %kiln.grid" : "i64 %kiln.frame");
    if (user->kernel) {
        const char *note = scratch_note(&state->whole, user,
                                        (const char[]){KILN_HIDDEN_SCRATCH, KILN_HIDDEN_GRID, 0});
        edit_add(out, (span){of->entry, 0}, kernel_start(user));
        edit_add(out, (span){state->in.end, 0},
                 str_format("\n@\"" SCRATCH_NOTE_PREFIX
                            "%s\" = weak protected addrspace(1) global [%zu x i8] c\"%s\"\n",
                            escaped(user->name), strlen(note), escaped(note)));
    }
    EACH(i, user->events) {
        const event *next = &user->events.at[i];
        if (next->kind == EVENT_REQUEST)
            edit_add(out, next->text, str_format("add i64 %%kiln.frame, %" PRIu64, next->offset));
        if (next->kind == EVENT_RELEASE)
            edit_add(out, next->text, "");
        if (next->kind == EVENT_CALL && program_user(&state->whole, next->name)) {
            edit_add(out, (span){next->text.data, 0},
                     str_format("%%kiln.callee%zu = add i64 %%kiln.frame, %" PRIu64 "\n  ", i,
                                next->offset));
            add_to_list(out, next->operands, str_format("i64 %%kiln.callee%zu", i));
        }
    }
}

bool scratch_plan_llvm(const char *path, span text, bool linked, span *out) {
    *out = text;
    if (!memmem(text.data, text.size, "\"" SCRATCH_MARKER " ", strlen("\"" SCRATCH_MARKER " ")))
        return true;
    reader state = {.in = lex_open(LANGUAGE_LLVM, path, text)};
    read_module(&state);
    TRY(!state.in.failed && program_plan(&state.whole, linked));
    EACH(i, state.definitions)
        if (state.definitions.at[i].of->bytes)
            edit_definition(&state, &state.definitions.at[i]);
    for (const char *axis = "xyz"; *axis; axis++) {
        const char *intrinsic = str_format("llvm.amdgcn.workgroup.id.%c", *axis);
        if (!map_count(&state.declared, intrinsic))
            edit_add(&state.changes, (span){state.in.end, 0},
                     str_format("\ndeclare i32 @%s()\n", intrinsic));
    }
    *out = edit_apply(state.changes, text);
    return true;
}
