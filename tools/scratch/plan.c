/* From functions to frames: callees first, and the functions of one recursion together (Tarjan's
 * strongly connected components). */
#include "plan.h"

#include "format.h"
#include "names.h"

#include <inttypes.h>

enum { DEEPEST_CALLS = 4096 };

struct walk {
    size_t number, lowest; /* as in Tarjan's */
    const routine *group;  /* the root of its component, once that is complete */
    const routine *caller; /* for the search that prints a cycle */
};

typedef struct {
    program *of;
    VEC(routine *) open;
    size_t visited;
} walker;

routine *program_add(program *to, const char *name, bool kernel) {
    routine *added = NEW(routine);
    *added = (routine){.name = name, .kernel = kernel, .align = 1, .walk = NEW(struct walk)};
    PUSH(to->routines, added);
    map_put(&to->by_name, name, added);
    return added;
}

const routine *program_user(const program *of, const char *name) {
    const routine *found = map_get(&of->by_name, name);
    return found && found->bytes ? found : NULL;
}

static routine *callee_of(const program *of, const event *call) {
    return call->kind == EVENT_CALL ? map_get(&of->by_name, call->name) : NULL;
}

static const char *spelled(const routine *of) {
    return name_of_symbol(of->name).source;
}

static bool refuse_cycle(const program *of, const routine *holder, routine *callee) {
    VEC(routine *) queue = {0};
    callee->walk->caller = holder;
    PUSH(queue, callee);
    EACH(q, queue) {
        EACH(i, queue.at[q]->events) {
            routine *next = callee_of(of, &queue.at[q]->events.at[i]);
            if (next && !next->walk->caller && next->walk->group == holder->walk->group) {
                next->walk->caller = queue.at[q];
                PUSH(queue, next);
            }
        }
    }
    const char *cycle = spelled(holder);
    for (const routine *at = holder->walk->caller; at != holder; at = at->walk->caller)
        cycle = str_format("%s -> %s", spelled(at), cycle);
    return FAIL("scratch cannot be planned for the recursion %s -> %s, as '%s' holds a request "
                "during the call; end its scope first, or request it outside the recursion",
                spelled(holder), cycle, spelled(holder));
}

static bool check_requests(const routine *of, bool *out_any) {
    *out_any = false;
    EACH(i, of->events) {
        const event *next = &of->events.at[i];
        if (next->kind != EVENT_REQUEST)
            continue;
        if (next->bytes - 1 >= SCRATCH_MAX_BYTES || next->align - 1 >= KILN_MAX_SCRATCH_ALIGN ||
            (next->align & (next->align - 1)))
            return FAIL("'%s' requests %" PRIu64 " bytes of scratch, aligned to %" PRIu64
                        "; ask for 1 byte to 1 GiB, and a power of two up to %u",
                        spelled(of), next->bytes, next->align, KILN_MAX_SCRATCH_ALIGN);
        *out_any = true;
    }
    return true;
}

/* Grows `frame` to hold what `member` needs outside its own component. */
static bool measure(const program *of, routine *member, routine *frame) {
    bool requests;
    TRY(check_requests(member, &requests));
    if (requests)
        TRY(routine_trace(member));
    EACH(i, member->events) {
        event *next = &member->events.at[i];
        routine *callee = callee_of(of, next);
        if (callee && callee->walk->group == member->walk->group) {
            if (next->offset)
                return refuse_cycle(of, member, callee);
            continue;
        }
        uint64_t bytes = callee ? callee->bytes : next->bytes,
                 align = callee ? callee->align : next->align;
        if (!bytes)
            continue;
        next->offset = round_up(next->offset, align);
        frame->bytes = next->offset + bytes > frame->bytes ? next->offset + bytes : frame->bytes;
        frame->align = align > frame->align ? align : frame->align;
    }
    return frame->bytes <= SCRATCH_MAX_BYTES ||
           FAIL("'%s' needs more than 1 GiB of scratch for each block; use more blocks, or pass a "
                "buffer",
                spelled(member));
}

static bool close_group(walker *state, routine *root) {
    size_t first = state->open.count;
    routine frame = {.align = 1};
    do
        state->open.at[--first]->walk->group = root;
    while (state->open.at[first] != root);
    for (size_t i = first; i < state->open.count; i++)
        TRY(measure(state->of, state->open.at[i], &frame));
    for (; state->open.count > first; state->open.count--) {
        state->open.at[state->open.count - 1]->bytes = frame.bytes;
        state->open.at[state->open.count - 1]->align = frame.align;
    }
    return true;
}

static bool visit(walker *state, routine *at, size_t depth) {
    if (depth > DEEPEST_CALLS)
        return FAIL(
            "calls nest more than %d deep at '%s', which is more than kiln plans scratch for",
            DEEPEST_CALLS, spelled(at));
    at->walk->number = at->walk->lowest = ++state->visited;
    PUSH(state->open, at);
    EACH(i, at->events) {
        routine *callee = callee_of(state->of, &at->events.at[i]);
        if (callee && !callee->walk->number)
            TRY(visit(state, callee, depth + 1));
        if (callee && !callee->walk->group && callee->walk->lowest < at->walk->lowest)
            at->walk->lowest = callee->walk->lowest;
    }
    return at->walk->lowest < at->walk->number || close_group(state, at);
}

/* A function that needs scratch gets one more parameter, so every call of it must be known. */
static bool check_callers(const program *of, const routine *user, bool linked) {
    const char *where = map_get(&of->addressed, user->name), *call = "";
    if (linked && user->visible && !user->kernel)
        return FAIL("'%s' needs scratch, but other files can call it; make it static, or build its "
                    "source as a whole program",
                    spelled(user));
    if (!where)
        return true;
    for (size_t i = 0; !*call && i < of->routines.count; i++)
        if (of->routines.at[i]->indirect_call)
            call = str_format(", and '%s' has the indirect call `%s`", spelled(of->routines.at[i]),
                              of->routines.at[i]->indirect_call);
    return FAIL("scratch cannot be planned for '%s': its address is taken in '%s'%s; call it "
                "directly, or request the scratch in its caller and pass a pointer",
                spelled(user), name_of_symbol(where).source, call);
}

bool program_plan(program *of, bool linked) {
    walker state = {.of = of};
    EACH(i, of->routines)
        if (!of->routines.at[i]->walk->number)
            TRY(visit(&state, of->routines.at[i], 1));
    EACH(i, of->routines)
        if (of->routines.at[i]->bytes)
            TRY(check_callers(of, of->routines.at[i], linked));
    return true;
}
