#include "processor.h"

#include "cursor.h"

#include <elf.h>

/* How far a compiler puts a call from the instruction that forms its argument, at most. */
enum { CALL_REACH = 128 };

static uint64_t sign_extend(uint64_t value, unsigned bits) {
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static uint64_t number_at(machine_code code, size_t offset, size_t size) {
    cursor in = cursor_at(code.bytes, offset);
    return cursor_little(&in, size);
}

/* ---- x86-64. Instructions differ in length, so every byte is tried as an opcode. ---- */

enum {
    X86_WIDE = 0x48, /* a prefix, plus 1 for the upper registers */
    X86_LOAD = 0x8b,
    X86_LEA = 0x8d,
    X86_MOVE_NUMBER = 0xb8, /* plus the register */
    X86_STORE_NUMBER = 0xc7,
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_INDIRECT = 0xff,
    X86_CALL_THROUGH_SLOT = 0x15,
    X86_JUMP_THROUGH_SLOT = 0x25,
    X86_LONGEST_STUB = 16
};

/* The address that a 32-bit displacement at `offset` gives, where it ends its instruction. */
static uint64_t x86_relative(machine_code code, size_t offset) {
    return code.address + offset + 4 + sign_extend(number_at(code, offset, 4), 32);
}

/* movabs, by which the large code models hold an address or its distance from `base`. */
static bool x86_moves_wide_number(unsigned prefix, unsigned opcode) {
    return (prefix & 0xfe) == X86_WIDE && (opcode & 0xf8) == X86_MOVE_NUMBER;
}

static void x86_scan(machine_code code, bool absolute, address_visitor *visit, void *context) {
    const unsigned char *bytes = (const unsigned char *)code.bytes.data;
    for (size_t at = 0; at + 1 < code.bytes.size; at++) {
        unsigned opcode = bytes[at], operands = bytes[at + 1];
        bool from_rip = (operands & 0xc7) == 0x05;
        if ((opcode == X86_LEA || opcode == X86_LOAD) && from_rip)
            visit(context, code.address + at + 6, x86_relative(code, at + 2));
        else if (x86_moves_wide_number(opcode, operands))
            visit(context, code.address + at + 10,
                  number_at(code, at + 2, 8) + (absolute ? 0 : code.base));
        else if (absolute && (opcode & 0xf8) == X86_MOVE_NUMBER)
            visit(context, code.address + at + 5, number_at(code, at + 1, 4));
        else if (absolute && opcode == X86_STORE_NUMBER && (operands & 0xf8) == 0xc0)
            visit(context, code.address + at + 6, number_at(code, at + 2, 4));
    }
}

/* A byte of another instruction can look like a call, so there are several answers. */
static machine_calls x86_first_calls(machine_code code) {
    machine_calls found = {0};
    for (size_t at = 0; at < CALL_REACH && at < code.bytes.size; at++) {
        uint64_t opcode = number_at(code, at, 1), operands = number_at(code, at + 1, 1);
        if (x86_moves_wide_number((unsigned)opcode, (unsigned)operands)) {
            PUSH(found, (machine_call){.target = number_at(code, at + 2, 8)});
            PUSH(found, (machine_call){.target = number_at(code, at + 2, 8) + code.base});
        }
        if (opcode == X86_CALL || opcode == X86_JUMP)
            PUSH(found, (machine_call){.target = x86_relative(code, at + 1), .transfers = true});
        else if (opcode == X86_INDIRECT &&
                 (operands == X86_CALL_THROUGH_SLOT || operands == X86_JUMP_THROUGH_SLOT))
            PUSH(found, (machine_call){.target = x86_relative(code, at + 2),
                                       .through_slot = true,
                                       .transfers = true});
    }
    return found;
}

/* Linkers put endbr64, a bnd prefix or a move of the stub's number before the jump. */
static uint64_t x86_stub_slot(machine_code code) {
    for (size_t at = 0; at < X86_LONGEST_STUB; at++)
        if (number_at(code, at, 1) == X86_INDIRECT &&
            number_at(code, at + 1, 1) == X86_JUMP_THROUGH_SLOT)
            return x86_relative(code, at + 2);
    return 0;
}

/* ---- AArch64. An address takes an adrp for its page, and a later add or ldr for the rest. ---- */

enum { ARM_INSTRUCTION = 4, ARM_REGISTERS = 32, ARM_LONGEST_STUB = 16 };

typedef struct {
    uint64_t pages[ARM_REGISTERS]; /* what the last adrp put in each register */
} arm_state;

/* The address that the instruction at `offset` completes, or 0. */
static uint64_t arm_step(arm_state *state, machine_code code, size_t offset) {
    uint64_t word = number_at(code, offset, ARM_INSTRUCTION), here = code.address + offset;
    uint64_t distance = sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
    uint64_t page = state->pages[word >> 5 & 31], low = word >> 10 & 0xfff;
    if ((word & 0x9f000000) == 0x90000000) /* adrp */
        state->pages[word & 31] = (here & ~UINT64_C(0xfff)) + (distance << 12);
    else if ((word & 0x9f000000) == 0x10000000) /* adr */
        return here + distance;
    else if ((word & 0xffc00000) == 0x91000000 && page) /* add */
        return page + low;
    else if ((word & 0xffc00000) == 0xf9400000 && page) /* ldr */
        return page + 8 * low;
    return 0;
}

static void arm_scan(machine_code code, bool absolute, address_visitor *visit, void *context) {
    (void)absolute; /* such numbers stand among the data */
    arm_state state = {0};
    for (size_t at = 0; at + ARM_INSTRUCTION <= code.bytes.size; at += ARM_INSTRUCTION) {
        uint64_t target = arm_step(&state, code, at);
        if (target)
            visit(context, code.address + at + ARM_INSTRUCTION, target);
    }
}

static machine_calls arm_first_calls(machine_code code) {
    machine_calls found = {0};
    arm_state state = {0};
    for (size_t at = 0; at < CALL_REACH; at += ARM_INSTRUCTION) {
        uint64_t word = number_at(code, at, ARM_INSTRUCTION), slot = arm_step(&state, code, at);
        if (slot) /* -fno-plt loads the function's address itself */
            PUSH(found, (machine_call){.target = slot, .through_slot = true});
        if ((word & 0x7c000000) == 0x14000000) { /* b or bl */
            PUSH(found, (machine_call){.target = code.address + at + (sign_extend(word, 26) << 2),
                                       .transfers = true});
            break;
        }
    }
    return found;
}

static uint64_t arm_stub_slot(machine_code code) {
    arm_state state = {0};
    for (size_t at = 0; at < ARM_LONGEST_STUB; at += ARM_INSTRUCTION) {
        uint64_t slot = arm_step(&state, code, at);
        if (slot)
            return slot;
    }
    return 0;
}

const host_machine *host_machine_of(unsigned elf_machine) {
    static const host_machine machines[] = {
        {.name = "x86_64",
         .elf_machine = EM_X86_64,
         .relative_relocation = R_X86_64_RELATIVE,
         .scan = x86_scan,
         .first_calls = x86_first_calls,
         .stub_slot = x86_stub_slot},
        {.name = "aarch64",
         .elf_machine = EM_AARCH64,
         .relative_relocation = R_AARCH64_RELATIVE,
         .scan = arm_scan,
         .first_calls = arm_first_calls,
         .stub_slot = arm_stub_slot},
    };
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].elf_machine == elf_machine)
            return &machines[i];
    return NULL;
}
