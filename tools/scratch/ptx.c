/* Scratch in PTX: `kiln.scratch %rd1, 1024, 16;` requests, and `kiln.release;` ends the latest. */
#include "scratch.h"

#include "lexer.h"

#include <inttypes.h>
#include <stdlib.h>

/* A definition or a prototype. */
typedef struct {
    const char *name;
    span close;       /* see add_to_list */
    const char *body; /* after its '{', or NULL */
} heading;

typedef struct {
    lexer in;
    program whole;
    VEC(heading) headings;
    routine *current;
    const char *scope; /* "/1/4": braces give labels a scope, and inline assembly repeats them */
    size_t scopes;
    map labels;
} reader;

static bool at_name(const lexer *in) {
    return in->current.kind == TOKEN_WORD && !strchr(".%", *in->current.text.data) &&
           !is_digit(*in->current.text.data);
}

static void take_mention(reader *state, const char *where) {
    if (at_name(&state->in))
        map_put(&state->whole.addressed, span_str(state->in.current.text), where);
    lex_take(&state->in);
}

/* Takes "(...)" if it is there. Gives an empty span where the list would go if there is none, the
 * whole list if it is empty, and else its ')'. */
static span take_list(lexer *in) {
    const char *open = in->current.text.data;
    if (!lex_is(in, "("))
        return (span){in->previous_end, 0};
    lexer inside = *in;
    lex_take(&inside);
    lex_skip(in);
    return lex_is(&inside, ")") ? (span){open, (size_t)(in->previous_end - open)}
                                : (span){in->previous_end - 1, 1};
}

static void add_to_list(edits *out, span close, const char *comma, const char *item) {
    edit_add(out, close,
             close.size == 1 ? str_format(", %s)", item)
                             : str_format("%s(%s)", close.size ? "" : comma, item));
}

static void add_event(reader *state, event next) {
    PUSH(state->current->events, next);
}

static void add_label(reader *state, const char *name) {
    const char *key = str_format("%s/%s", state->scope, name);
    map_tally(&state->labels, key);
    add_event(state, (event){.kind = EVENT_LABEL, .name = key});
}

static void add_jump(reader *state, const char *name) {
    add_event(state, (event){.kind = EVENT_JUMP, .name = str_format("%s/%s", state->scope, name)});
}

static void resolve_jumps(reader *state) {
    EACH(i, state->current->events) {
        event *jump = &state->current->events.at[i];
        while (jump->kind == EVENT_JUMP && !map_count(&state->labels, jump->name) &&
               strrchr(jump->name, '/') != jump->name) {
            const char *label = strrchr(jump->name, '/'), *scope = str_slice(jump->name, label);
            jump->name = str_format("%s%s", str_slice(scope, strrchr(scope, '/')), label);
        }
    }
}

static uint64_t take_number(lexer *in) {
    if (!lex_accept(in, ",") || !is_digit(*in->current.text.data))
        return lex_fail(in, in->current.text.data,
                        "expected `kiln.scratch register, bytes, alignment;`");
    return strtoull(lex_take(in).text.data, NULL, 0);
}

static event read_marker(lexer *in) {
    event marker = {.kind = EVENT_RELEASE};
    if (!span_is(lex_take(in).text, ".release")) {
        marker = (event){.kind = EVENT_REQUEST, .operands = lex_take(in).text};
        marker.bytes = take_number(in);
        marker.align = take_number(in);
    }
    return marker;
}

/* The callee's name is NULL for a call through a register. */
static event read_call(lexer *in) {
    event call = {.kind = EVENT_CALL};
    while (*in->current.text.data == '.' || lex_is(in, "(") || lex_is(in, ","))
        lex_skip(in);
    call.name = at_name(in) ? span_str(in->current.text) : NULL;
    lex_take(in);
    lex_accept(in, ",");
    call.operands = take_list(in);
    call.name = lex_is(in, ",") ? NULL : call.name; /* only an indirect call has more operands */
    return call;
}

/* `brx.idx` goes to a label at which a list of labels stands. */
static void read_branch_targets(reader *state, const char *label) {
    const char *after = str_format("%s'", label);
    add_jump(state, after);
    add_event(state, (event){.kind = EVENT_END});
    add_label(state, label);
    do
        add_jump(state, span_str(lex_take(&state->in).text));
    while (lex_accept(&state->in, ","));
    add_event(state, (event){.kind = EVENT_END});
    add_label(state, after);
}

static void read_instruction(reader *state, const char *start, span opcode, bool guarded) {
    lexer *in = &state->in;
    bool marker = span_is(opcode, "kiln"), call = span_is(opcode, "call"),
         jump = span_in(opcode, " bra brx ");
    event next = marker ? read_marker(in) : call ? read_call(in) : (event){0};
    span last = {"", 0};
    if (marker && guarded)
        lex_fail(in, start, "a scratch marker takes no predicate; branch around it");
    while (lex_more(in) && !lex_is(in, ";")) {
        last = in->current.text;
        take_mention(state, state->current->name);
    }
    lex_take(in);
    next.text = (span){start, (size_t)(in->previous_end - start)};
    if (call && !next.name)
        state->current->indirect_call = str_join(str_split(span_str(next.text), " \t\r\n"), " ");
    else if (marker || call)
        add_event(state, next);
    if (jump)
        add_jump(state, span_str(last));
    if (span_is(opcode, "ret")) /* by a jump, as a predicated one may also fall through */
        add_jump(state, "'return");
    if (!guarded && (jump || span_in(opcode, " ret exit trap ")))
        add_event(state, (event){.kind = EVENT_END});
}

static void read_statement(reader *state) {
    lexer *in = &state->in;
    const char *start = in->current.text.data;
    bool guarded = lex_accept(in, "@");
    if (guarded) {
        lex_accept(in, "!");
        lex_take(in);
    }
    span first = lex_take(in).text;
    if (span_is(first, ".loc")) { /* ends with its line */
        for (const char *end = start + strcspn(start, "\n");
             lex_more(in) && in->current.text.data < end;)
            lex_take(in);
    } else if (!lex_accept(in, ":")) {
        if (!span_is(first, ";"))
            read_instruction(state, start, first, guarded);
    } else if (lex_accept(in, ".branchtargets")) {
        read_branch_targets(state, span_str(first));
    } else {
        add_label(state, span_str(first));
    }
}

static void read_body(reader *state) {
    enum { LONGEST_SCOPE = 4096 };
    state->scope = "";
    state->labels = (map){0};
    while (lex_more(&state->in) && (*state->scope || !lex_is(&state->in, "}"))) {
        if (strlen(state->scope) > LONGEST_SCOPE)
            lex_fail(&state->in, state->in.current.text.data, "braces nest too deeply");
        else if (lex_accept(&state->in, "{"))
            state->scope = str_format("%s/%zu", state->scope, ++state->scopes);
        else if (lex_accept(&state->in, "}"))
            state->scope = str_slice(state->scope, strrchr(state->scope, '/'));
        else
            read_statement(state);
    }
    add_label(state, "'return");
    add_event(state, (event){.kind = EVENT_RETURN});
    resolve_jumps(state);
}

static void read_function(reader *state, bool visible) {
    lexer *in = &state->in;
    bool kernel = span_is(lex_take(in).text, ".entry");
    while (lex_is(in, ".attribute") || lex_is(in, "("))
        lex_skip(in);
    heading head = {.name = span_str(lex_take(in).text)};
    head.close = take_list(in);
    for (bool pragma = false; lex_more(in) && !lex_is(in, "{") && (pragma || !lex_is(in, ";"));
         lex_take(in))
        pragma = lex_is(in, ".pragma") || (pragma && !lex_is(in, ";"));
    if (lex_accept(in, "{")) {
        head.body = in->previous_end;
        state->current = program_add(&state->whole, head.name, kernel);
        state->current->visible = visible;
        read_body(state);
    }
    PUSH(state->headings, head);
}

static void read_module(reader *state) {
    lexer *in = &state->in;
    const char *variable = "an alias";
    for (bool visible = false; lex_more(in);) {
        bool linkage = span_in(in->current.text, " .visible .weak ");
        if (lex_is(in, ".entry") || lex_is(in, ".func")) {
            read_function(state, visible);
        } else if (lex_accept(in, ".section")) { /* debug information names every function */
            lex_take(in);
            lex_skip(in);
        } else {
            variable = lex_is(in, ";") || linkage || lex_is(in, ".global") ? ""
                       : !*variable && at_name(in) ? span_str(in->current.text)
                                                   : variable;
            take_mention(state, variable);
        }
        visible = linkage;
    }
}

static const char kernel_start[] =
    " .reg .b64 %%kiln_frame; { .reg .b32 %%kiln_a, %%kiln_b, %%kiln_c; .reg .b64 %%kiln_block;"
    " mov.u32 %%kiln_a, %%ctaid.z; mov.u32 %%kiln_b, %%nctaid.y; mov.u32 %%kiln_c, %%ctaid.y;"
    " mad.lo.u32 %%kiln_a, %%kiln_a, %%kiln_b, %%kiln_c;"
    " mov.u32 %%kiln_b, %%nctaid.x; mov.u32 %%kiln_c, %%ctaid.x; cvt.u64.u32 %%kiln_block, "
    "%%kiln_c;"
    " mad.wide.u32 %%kiln_block, %%kiln_a, %%kiln_b, %%kiln_block;"
    " ld.param.u64 %%kiln_frame, [kiln_scratch]; cvta.to.global.u64 %%kiln_frame, %%kiln_frame;"
    " mad.lo.u64 %%kiln_frame, %%kiln_block, %" PRIu64 ", %%kiln_frame; }";

static const char function_start[] =
    " .reg .b64 %kiln_frame; ld.param.u64 %kiln_frame, [kiln_scratch];";

static const char call_start[] =
    "{ .reg .b64 %%kiln_callee; .param .b64 kiln_argument; add.u64 %%kiln_callee, %%kiln_frame, "
    "%" PRIu64 "; st.param.b64 [kiln_argument], %%kiln_callee; ";

static void edit_events(const program *whole, const routine *of, edits *out) {
    EACH(i, of->events) {
        const event *next = &of->events.at[i];
        if (next->kind == EVENT_REQUEST)
            edit_add(out, next->text,
                     str_format("add.u64 %s, %%kiln_frame, %" PRIu64 ";", span_str(next->operands),
                                next->offset));
        if (next->kind == EVENT_RELEASE)
            edit_add(out, next->text, "");
        if (next->kind == EVENT_CALL && program_user(whole, next->name)) {
            edit_add(out, (span){next->text.data, 0}, str_format(call_start, next->offset));
            add_to_list(out, next->operands, ", ", "kiln_argument");
            edit_add(out, (span){next->text.data + next->text.size, 0}, " }");
        }
    }
}

bool scratch_plan_ptx(const char *path, span text, bool linked, span *out) {
    *out = text;
    if (!memmem(text.data, text.size, SCRATCH_MARKER, strlen(SCRATCH_MARKER)))
        return true;
    /* kiln_scratch.h has to disguise its markers as valid PTX. */
    text = str_span(str_replace(str_replace(text.data, "trap; /*kiln.", "kiln."), "; kiln*/", ";"));
    reader state = {.in = lex_open(LANGUAGE_PTX, path, text)};
    edits changes = {0};
    read_module(&state);
    TRY(!state.in.failed && program_plan(&state.whole, linked));
    EACH(i, state.headings) {
        const heading *head = &state.headings.at[i];
        const routine *user = program_user(&state.whole, head->name);
        if (!user)
            continue;
        add_to_list(&changes, head->close, "", ".param .u64 kiln_scratch");
        if (!head->body)
            continue;
        edit_add(&changes, (span){head->body, 0},
                 user->kernel ? str_format(kernel_start, scratch_stride(user)) : function_start);
        edit_events(&state.whole, user, &changes);
        const char *note =
            user->kernel ? scratch_note(&state.whole, user, (const char[]){KILN_HIDDEN_SCRATCH, 0})
                         : NULL;
        /* Weak, as a template's instance may be in several files of one link. */
        if (note)
            edit_add(&changes, (span){state.in.end, 0},
                     str_format("\n.weak .global .b8 " SCRATCH_NOTE_PREFIX "%s[%zu] = {%s};\n",
                                user->name, strlen(note), scratch_note_numbers(note)));
    }
    *out = edit_apply(changes, text);
    return true;
}
