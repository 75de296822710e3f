/* Where an unbound slot leads. It saves every register that can hold an argument, asks
 * kiln_stub_bind where the call goes, and jumps there with the caller's stack as it was. */
#include "assembly.inc"

#if defined(__x86_64__)

    begin_function kiln_stub_first_call
    .cfi_startproc
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    sub $128, %rsp
    .cfi_adjust_cfa_offset 128
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
    .endr

    mov %r11, %rdi
    call kiln_stub_bind@PLT
    mov %rax, %r11

    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
    .endr
    add $128, %rsp
    .cfi_adjust_cfa_offset -128
    .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
    .cfi_endproc

#else

/* x8 holds the address of a returned struct. */
.macro arguments one, pair
    \pair x0, x1, [sp, 16]
    \pair x2, x3, [sp, 32]
    \pair x4, x5, [sp, 48]
    \pair x6, x7, [sp, 64]
    \one x8, [sp, 80]
    \pair q0, q1, [sp, 96]
    \pair q2, q3, [sp, 128]
    \pair q4, q5, [sp, 160]
    \pair q6, q7, [sp, 192]
.endm

    begin_function kiln_stub_first_call
    .cfi_startproc
    stp x29, x30, [sp, -224]!
    .cfi_def_cfa_offset 224
    .cfi_offset x29, -224
    .cfi_offset x30, -216
    mov x29, sp
    arguments str, stp

    mov x0, x16
    bl kiln_stub_bind
    mov x17, x0

    arguments ldr, ldp
    ldp x29, x30, [sp], 224
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    br x17
    .cfi_endproc

#endif
    .size kiln_stub_first_call, . - kiln_stub_first_call
