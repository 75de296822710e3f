/* The entry points that take a kernel's or a variable's address. Each asks kiln_shim_enter for the
 * runtime's function, and jumps there with the caller's arguments and stack as they were. So the
 * shim needs no signatures, and a profiler sees the true caller.
 *
 * None of these functions takes a floating-point argument, or returns a struct. */
#include "assembly.inc"

/* The build defines PREFIX as KILN_SHIM_PREFIX without its quotes. */
#ifdef KILN_SHIM_STATIC
#define SYMBOL __wrap_\name
#define VISIBILITY hidden
#else
#define SYMBOL PREFIX\name
#define VISIBILITY globl
#endif

.set .Lentry, 0

.macro thunk name
    begin_function SYMBOL, VISIBILITY
    .cfi_startproc
#if defined(__x86_64__)
    mov $.Lentry, %r11d
    jmp kiln_shim_thunk
#else
    mov x16, .Lentry
    b kiln_shim_thunk
#endif
    .cfi_endproc
    .size SYMBOL, . - SYMBOL
.endm

#define KILN_RECORD(...) .set .Lentry, .Lentry + 1
#define KILN_HANDLE KILN_RECORD
#define KILN_LAUNCH(vendor, name, ...) thunk name; KILN_RECORD()
#include "entries.def"

/* The functions by entry, for neighbours.c. */
.macro thunk_address name
    .quad SYMBOL
.endm
    .section .data.rel.ro.kiln_shim_thunks, "aw", %progbits
    .balign 8
    .globl kiln_shim_thunks
    .hidden kiln_shim_thunks
kiln_shim_thunks:
#define KILN_RECORD(...) .quad 0
#define KILN_HANDLE KILN_RECORD
#define KILN_LAUNCH(vendor, name, ...) thunk_address name
#include "entries.def"

    begin_function kiln_shim_thunk
    .cfi_startproc
#if defined(__x86_64__)
    .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %r11d, %edi
    mov %rsp, %rsi
    mov 56(%rsp), %rdx
    call kiln_shim_enter@PLT
    mov %rax, %r11
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
#else
.macro arguments pair
    \pair x0, x1, [sp, 16]
    \pair x2, x3, [sp, 32]
    \pair x4, x5, [sp, 48]
    \pair x6, x7, [sp, 64]
.endm
    stp x29, x30, [sp, -80]!
    .cfi_def_cfa_offset 80
    .cfi_offset x29, -80
    .cfi_offset x30, -72
    mov x29, sp
    arguments stp
    mov x0, x16
    add x1, sp, 16
    mov x2, x30
    bl kiln_shim_enter
    mov x17, x0
    arguments ldp
    ldp x29, x30, [sp], 80
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    br x17
#endif
    .cfi_endproc
    .size kiln_shim_thunk, . - kiln_shim_thunk
