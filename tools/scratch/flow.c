/* What may be live at each point of one function. Requests end in reverse order, so the state is a
 * stack. Where paths meet, each level gets the later of their two ends; if the stacks differ in
 * depth, as they may after a call that never returns, the deeper one counts. */
#include "plan.h"

#include "names.h"

enum { DEEPEST = 256 };

typedef struct {
    bool reached;
    size_t depth, least_depth; /* of the deepest path here, and of the shallowest */
    uint64_t ends[DEEPEST];
} state;

static uint64_t top_of(const state *at) {
    uint64_t top = 0;
    for (size_t level = 0; level < at->depth; level++)
        top = at->ends[level] > top ? at->ends[level] : top;
    return top;
}

/* Returns whether `into` changed. */
static bool join(state *into, const state *from) {
    bool changed = from->reached && (!into->reached || from->least_depth < into->least_depth);
    if (changed)
        into->least_depth = from->least_depth;
    into->reached = into->reached || from->reached;
    for (size_t level = 0; from->reached && level < from->depth; level++) {
        if (level < into->depth && into->ends[level] >= from->ends[level])
            continue;
        into->ends[level] = from->ends[level];
        into->depth = level < into->depth ? into->depth : level + 1;
        changed = true;
    }
    return changed;
}

typedef struct {
    routine *of;
    map labels; /* to their states */
    bool changed, escapes;
} trace;

static state *at_label(trace *run, const char *name) {
    state *found = map_get(&run->labels, name);
    if (!found)
        map_put(&run->labels, name, found = NEW(state));
    return found;
}

static bool advance(trace *run, event *next, state *now) {
    switch (next->kind) {
    case EVENT_REQUEST:
        if (now->depth == DEEPEST)
            return FAIL("more than %d scratch requests are live at once, or one in a loop is never "
                        "released",
                        DEEPEST);
        next->offset = round_up(top_of(now), next->align);
        now->ends[now->depth++] = next->offset + next->bytes;
        now->least_depth++;
        break;
    case EVENT_RELEASE:
        now->least_depth -= now->least_depth > 0;
        now->depth -= now->depth > 0;
        break;
    case EVENT_CALL:
        next->offset = top_of(now);
        break;
    case EVENT_JUMP:
        run->changed = join(at_label(run, next->name), now) || run->changed;
        break;
    default:
        run->escapes = run->escapes || (next->kind == EVENT_RETURN && now->least_depth);
        now->reached = false;
    }
    return true;
}

bool routine_trace(routine *of) {
    trace run = {.of = of, .changed = true};
    while (run.changed) {
        state now = {.reached = true};
        run.changed = run.escapes = false;
        EACH(i, of->events) {
            event *next = &of->events.at[i];
            if (next->kind == EVENT_LABEL) {
                join(at_label(&run, next->name), &now);
                now = *at_label(&run, next->name);
            } else if (now.reached) {
                if (!advance(&run, next, &now))
                    return FAIL_IN(name_of_symbol(of->name).source);
            }
        }
    }
    return of->kernel || !run.escapes ||
           FAIL("a scratch request outlives the function '%s' that makes it; make it a local "
                "variable of the caller",
                name_of_symbol(of->name).source);
}
