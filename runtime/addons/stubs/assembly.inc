/* What the stubs' and the shim's assembly needs: a function's frame, and the notes that keep a program's
 * stack unexecutable and its branch protection on. */
#if defined(__x86_64__)
#include <cet.h>
#define LANDING_PAD _CET_ENDBR
#else
#define LANDING_PAD hint 34 /* bti c */
#ifdef __ARM_FEATURE_BTI_DEFAULT
    .section .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */
#endif
#endif

    .section .note.GNU-stack, "", %progbits

.macro begin_function name, visibility=hidden
    .section .text.\name, "ax", %progbits
    .balign 4
    .globl \name
    .\visibility \name
    .type \name, %function
\name:
    LANDING_PAD
.endm
