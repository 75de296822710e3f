/* Lays out per-block scratch memory as a stack. A request goes above all that may be live where it
 * is made, and a called function's requests go above all that may be live at the call. So requests
 * that are never live together share bytes, within a function and across calls. */
#ifndef SCRATCH_PLAN_H
#define SCRATCH_PLAN_H

#include "fail.h"
#include "map.h"
#include "scratch_note.h"
#include "text.h"

/* What is left of a function for the planner. Control passes to the next event but after END and
 * RETURN; a JUMP may also pass it to the LABEL of its name. */
typedef struct {
    enum {
        EVENT_REQUEST,
        EVENT_RELEASE,
        EVENT_CALL,
        EVENT_LABEL,
        EVENT_JUMP,
        EVENT_END,
        EVENT_RETURN
    } kind;
    const char *name;      /* of a label or a callee */
    uint64_t bytes, align; /* of a request */
    uint64_t offset; /* the result: where a request, or a callee's frame, starts in this frame */
    span text;       /* for the language's own use: the instruction, and places in it */
    span operands;
} event;

typedef struct routine {
    const char *name;
    bool kernel, visible;
    VEC(event) events;
    const char *indirect_call; /* the text of one, or NULL */
    uint64_t bytes, align; /* the result: its frame, with its callees'. 0 bytes if it has none */
    struct walk *walk;     /* the planner's */
} routine;

typedef struct {
    VEC(routine *) routines;
    map by_name;
    map addressed; /* names that occur other than as a callee -> the routine or variable with one */
} program;

routine *program_add(program *to, const char *name, bool kernel);

/* The routine of that name, if it needs scratch. */
const routine *program_user(const program *of, const char *name);

/* `linked` says that other files may call the visible functions. */
bool program_plan(program *of, bool linked);

/* flow.c: sets each request's offset, and each call's to the end of what may be live there. */
bool routine_trace(routine *of);

#endif
