/* The processors whose binaries kiln edits. Shrinking changes no instruction. It reads just enough
 * of them to tell which code uses the address of a fatbin or of its wrapper. */
#ifndef SHRINK_PROCESSOR_H
#define SHRINK_PROCESSOR_H

#include "text.h"

typedef struct {
    span bytes;
    uint64_t address; /* of the first byte */
    uint64_t base;    /* the global offset table's address, from which large code models count */
} machine_code;

/* The instruction that ends at `next` forms or reads the address `target`. */
typedef void address_visitor(void *context, uint64_t next, uint64_t target);

typedef struct {
    uint64_t target;
    bool through_slot; /* `target` is the place of the function's address, not the function */
    bool transfers; /* it is from a call or a jump, rather than from an address that one may use */
} machine_call;

typedef VEC(machine_call) machine_calls;

typedef struct {
    const char *name; /* as uname prints it */
    unsigned elf_machine;
    unsigned relative_relocation;
    /* With `absolute`, the code may also hold addresses as plain numbers. */
    void (*scan)(machine_code code, bool absolute, address_visitor *visit, void *context);
    /* What may be the first call or jump in the code. */
    machine_calls (*first_calls)(machine_code code);
    /* The slot that a stub of the procedure linkage table jumps through, or 0. */
    uint64_t (*stub_slot)(machine_code code);
} host_machine;

/* NULL for any other processor. */
const host_machine *host_machine_of(unsigned elf_machine);

#endif
