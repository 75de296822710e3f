/* Switches between stacks on one thread. */
#ifndef KILN_FIBER_H
#define KILN_FIBER_H

#include <stddef.h>

#if defined(__x86_64__) && !defined(KILN_PORTABLE_FIBERS)
typedef struct {
    void *stack_pointer;
} kiln_fiber;
#else
#include <ucontext.h>
#define KILN_UCONTEXT_FIBERS
typedef ucontext_t kiln_fiber;
#endif

/* `entry` starts at the first switch to the fiber, and must never return. */
void kiln_fiber_prepare(kiln_fiber *fiber, char *stack, size_t size, void (*entry)(void));
void kiln_fiber_switch(kiln_fiber *from, kiln_fiber *to);

#endif
