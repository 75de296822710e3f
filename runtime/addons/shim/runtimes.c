/* The copies of cudart and HIP in the process, and the binaries that use each. */
#include "shim.h"

kiln_lock kiln_shim_lock = KILN_LOCK_INITIALIZER;
_Atomic(kiln_shim_runtime *) kiln_shim_runtimes;

static kiln_shim_binary *binaries;
static bool any_ready;

void kiln_shim_note_ready(kiln_shim_runtime *runtime, uintptr_t address) {
    runtime->ready[kiln_shim_hash(address) % KILN_SHIM_READY_SLOTS] = address;
    any_ready = true;
}

void kiln_shim_forget_ready(void) {
    for (kiln_shim_runtime *runtime = kiln_shim_runtimes; runtime && any_ready;
         runtime = runtime->next)
        for (size_t slot = 0; slot < KILN_SHIM_READY_SLOTS; slot++)
            atomic_store_explicit(&runtime->ready[slot], 0, memory_order_relaxed);
    any_ready = false;
}

static kiln_shim_runtime *runtime_of(const kiln_shim_vendor *vendor, const kiln_shim_link *link) {
    for (kiln_shim_runtime *runtime = kiln_shim_runtimes; runtime; runtime = runtime->next)
        if (memcmp(runtime->real, link->real, sizeof link->real) == 0)
            return runtime;
    kiln_shim_runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime)
        return NULL;
    runtime->vendor = vendor;
    runtime->lateness = link->lateness;
    runtime->next = kiln_shim_runtimes;
    memcpy(runtime->real, link->real, sizeof link->real);
    kiln_shim_runtimes = runtime;
    return runtime;
}

kiln_shim_binary *kiln_shim_binary_at(uintptr_t address, const kiln_shim_vendor *vendor) {
    for (kiln_shim_binary *binary = binaries; binary; binary = binary->next)
        if (address >= binary->begin && address < binary->end && binary->runtime->vendor == vendor)
            return binary;
    return NULL;
}

kiln_shim_binary *kiln_shim_binary_add(uintptr_t begin, uintptr_t end, kiln_shim_runtime *runtime) {
    kiln_shim_binary *binary = malloc(sizeof *binary);
    if (!binary)
        return NULL;
    *binary = (kiln_shim_binary){.next = binaries, .begin = begin, .end = end, .runtime = runtime};
    kiln_lock_create(&binary->opening);
    binaries = binary;
    runtime->binaries++;
    kiln_shim_forget_ready();
    return binary;
}

/* A binary with no modules is a neighbour. The shim is not told when one is closed, so a wrapper at
 * its addresses belongs to a new binary. */
static kiln_shim_binary *hold_known(const void *wrapper, const kiln_shim_vendor *vendor) {
    kiln_lock_acquire(&kiln_shim_lock);
    kiln_shim_binary *binary = kiln_shim_binary_at((uintptr_t)wrapper, vendor);
    if (binary && binary->modules)
        binary->modules++;
    else
        binary = NULL;
    kiln_lock_release(&kiln_shim_lock);
    return binary;
}

kiln_shim_binary *kiln_shim_binary_hold(const void *wrapper, const kiln_shim_vendor *vendor) {
    kiln_shim_binary *binary = hold_known(wrapper, vendor);
    if (binary)
        return binary;
    kiln_shim_link link;
    kiln_shim_find_link(wrapper, vendor, &link);
    if (!link.real[vendor->register_fatbin])
        return NULL;
    kiln_lock_acquire(&kiln_shim_lock);
    kiln_shim_runtime *runtime = runtime_of(vendor, &link);
    binary = runtime ? kiln_shim_binary_add(link.begin, link.end, runtime) : NULL;
    if (binary)
        binary->modules = 1;
    kiln_lock_release(&kiln_shim_lock);
    return binary;
}

void kiln_shim_binary_release(kiln_shim_binary *binary) {
    if (--binary->modules)
        return;
    kiln_shim_binary **link = &binaries;
    while (*link != binary)
        link = &(*link)->next;
    *link = binary->next;
    binary->runtime->binaries--;
    kiln_shim_forget_ready();
    if (binary->view)
        kiln_view_close(binary->view);
    kiln_lock_destroy(&binary->opening);
    free(binary);
}
