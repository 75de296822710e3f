#include "fiber.h"

#ifdef KILN_UCONTEXT_FIBERS

void kiln_fiber_prepare(kiln_fiber *fiber, char *stack, size_t size, void (*entry)(void)) {
    getcontext(fiber);
    fiber->uc_stack.ss_sp = stack;
    fiber->uc_stack.ss_size = size;
    fiber->uc_link = NULL;
    makecontext(fiber, entry, 0);
}

void kiln_fiber_switch(kiln_fiber *from, kiln_fiber *to) {
    swapcontext(from, to);
}

#else

#include <string.h>

/* swapcontext makes a system call for the signal mask, and a kernel switches once per thread and
 * barrier. This saves only what the System V ABI has a callee save. */
enum { SAVED_REGISTERS = 6 };

// clang-format off
__asm__(".pushsection .text.kiln_fiber_switch, \"ax\", @progbits\n"
        ".globl kiln_fiber_switch\n"
        ".hidden kiln_fiber_switch\n"
        ".type kiln_fiber_switch, @function\n"
        "kiln_fiber_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov (%rsi), %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".size kiln_fiber_switch, . - kiln_fiber_switch\n"
        ".popsection\n");
// clang-format on

void kiln_fiber_prepare(kiln_fiber *fiber, char *stack, size_t size, void (*entry)(void)) {
    /* The null after `entry` is its return address, which ends backtraces and aligns the stack. */
    void (*frame[SAVED_REGISTERS + 2])(void) = {[SAVED_REGISTERS] = entry};
    fiber->stack_pointer = memcpy(stack + size - sizeof frame, frame, sizeof frame);
}

#endif
