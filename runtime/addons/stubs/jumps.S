/* One API's functions: API names its kiln_stub_api, and NAMES a file of `stub <name>` lines. Each
 * jumps through its kiln_stub_slot, with the slot's address in a scratch register.
 *
 * They are hidden, so they never stand between another library and the vendor's, and dlsym cannot
 * find them. Each has its own sections, for --gc-sections. */
#include "assembly.inc"

.macro stub name
    .section .data.kiln_stub.\name, "aw", %progbits
    .balign 8
.Lslot_\name:
    .quad kiln_stub_first_call, API
    .asciz "\name"

    begin_function \name
#if defined(__x86_64__)
    lea .Lslot_\name(%rip), %r11
    jmp *(%r11)
#else
    adrp x16, .Lslot_\name
    add x16, x16, :lo12:.Lslot_\name
    ldar x17, [x16]
    br x17
#endif
    .size \name, . - \name
.endm

#include NAMES
