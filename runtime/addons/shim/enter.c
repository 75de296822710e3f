/* A call that names a kernel or a variable: wakes its module, and finds the runtime to go on to. */
#include "shim.h"

#include <errno.h>

/* The two vendors agree on these. */
enum { NODE_TYPE_KERNEL = 0, NODE_UNION_OFFSET = 16, LAUNCH_PARAMETERS_SIZE = 56 };
enum { ERROR_INITIALIZATION = 3 };

static int no_runtime(void) {
    return ERROR_INITIALIZATION;
}

static kiln_shim_runtime *ready_runtime(const kiln_shim_vendor *vendor, uintptr_t address) {
    size_t slot = kiln_shim_hash(address) % KILN_SHIM_READY_SLOTS;
    for (kiln_shim_runtime *runtime = kiln_shim_runtimes; runtime && address;
         runtime = runtime->next)
        if (runtime->ready[slot] == address && runtime->vendor == vendor)
            return runtime;
    return NULL;
}

/* The runtime that the call is meant for, or NULL. Sets *out_always if the caller played no part.
 * The caller comes last, since a tail call hides it. */
static kiln_shim_runtime *meant_runtime(const kiln_shim_vendor *vendor, uintptr_t address,
                                        const void *caller, bool *out_always) {
    kiln_shim_runtime *any = NULL, *knowing = NULL;
    unsigned count = 0, knowing_count = 0;
    for (kiln_shim_runtime *runtime = kiln_shim_runtimes; runtime; runtime = runtime->next) {
        if (runtime->vendor != vendor || !runtime->binaries)
            continue;
        any = runtime;
        count++;
        if (kiln_shim_symbols_first(&runtime->symbols, address)) {
            knowing = runtime;
            knowing_count++;
        }
    }
    *out_always = count == 1 || knowing_count == 1;
    if (*out_always)
        return knowing ? knowing : any;
    kiln_shim_binary *binary = kiln_shim_binary_at((uintptr_t)caller, vendor);
    return binary ? binary->runtime : knowing;
}

static bool loads_eagerly(const kiln_shim_vendor *vendor) {
    const char *value = getenv(vendor->loading_variable);
    return value && strcmp(value, vendor->eager_loading) == 0;
}

static __attribute__((noinline)) kiln_shim_runtime *
wake_address(const kiln_shim_vendor *vendor, uintptr_t address, const void *caller) {
    int callers_errno = errno;
    bool always;
    kiln_lock_acquire(&kiln_shim_lock);
    kiln_shim_runtime *runtime = meant_runtime(vendor, address, caller, &always);
    if (runtime) {
        /* An address that nobody registered here is a handle, another library's kernel or a
         * mistake. All of them are the runtime's to judge. */
        kiln_shim_call *call = kiln_shim_symbols_first(&runtime->symbols, address);
        bool asleep = call && !call->module->awake;
        bool ready = !call || kiln_shim_wake_symbol(call);
        if (ready && always && !asleep)
            kiln_shim_note_ready(runtime, address);
        if (ready && asleep && loads_eagerly(vendor))
            kiln_shim_wake_all(runtime);
    }
    kiln_lock_release(&kiln_shim_lock);
    errno = callers_errno;
    return runtime;
}

/* For a binary that calls before its first registration, or after its last module has gone. */
static __attribute__((noinline)) kiln_shim_code callers_function(kiln_shim_entry entry,
                                                                 const void *caller) {
    kiln_shim_link link;
    kiln_shim_find_link(caller, kiln_shim_entries[entry].vendor, &link);
    return link.real[entry];
}

static kiln_shim_runtime *wake(kiln_shim_entry entry, const void *symbol, const void *caller) {
    const kiln_shim_vendor *vendor = kiln_shim_entries[entry].vendor;
    kiln_shim_runtime *runtime = ready_runtime(vendor, (uintptr_t)symbol);
    return runtime ? runtime : wake_address(vendor, (uintptr_t)symbol, caller);
}

/* The caller must call what this returns, once. */
static kiln_shim_code prepare(kiln_shim_entry entry, const void *symbol, const void *caller) {
    /* lld's --wrap also catches the call that one of cudart's entry points makes to another. */
    const kiln_shim_runtime *entered = kiln_shim_entered();
    if (entered)
        return entered->real[entry];
    kiln_shim_runtime *runtime = wake(entry, symbol, caller);
    kiln_shim_code code = runtime ? runtime->real[entry] : callers_function(entry, caller);
    if (!code)
        return (kiln_shim_code)no_runtime;
    return runtime && runtime->lateness == KILN_LATE_ALONE ? kiln_shim_guarded(runtime, entry)
                                                           : code;
}

static const void *pointer_at(const void *parameters, size_t offset) {
    const void *pointer = NULL;
    if (parameters)
        memcpy(&pointer, (const char *)parameters + offset, sizeof pointer);
    return pointer;
}

static const void *kernel_of_node(const kiln_shim_vendor *vendor, const int *node) {
    if (!node || *node != NODE_TYPE_KERNEL)
        return NULL;
    return pointer_at(node, NODE_UNION_OFFSET + vendor->node_function);
}

static bool is_cuda_13(const void *caller) {
    int version = 0;
    ((int (*)(int *))prepare(KILN_ENTRY_cudaRuntimeGetVersion, NULL, caller))(&version);
    return version >= 13000;
}

static kiln_shim_code prepare_list(kiln_shim_entry entry, const void *list, int count,
                                   const void *caller) {
    for (int i = 1; i < count; i++)
        wake(entry, pointer_at(list, (size_t)i * LAUNCH_PARAMETERS_SIZE), caller);
    return prepare(entry, count > 0 ? pointer_at(list, 0) : NULL, caller);
}

kiln_shim_code kiln_shim_enter(kiln_shim_entry entry, const void *const *arguments,
                               const void *caller) {
    const kiln_shim_entry_info *info = &kiln_shim_entries[entry];
    const void *const *argument = &arguments[info->argument];
    switch (info->form) {
    case KILN_FORM_KERNEL_NODE:
        return prepare(entry, pointer_at(*argument, info->vendor->node_function), caller);
    case KILN_FORM_ANY_NODE:
        return prepare(entry, kernel_of_node(info->vendor, *argument), caller);
    case KILN_FORM_NEW_NODE:
        return prepare(entry, kernel_of_node(info->vendor, argument[is_cuda_13(caller)]), caller);
    case KILN_FORM_LAUNCH_LIST:
        return prepare_list(entry, *argument, (int)(intptr_t)argument[1], caller);
    default:
        return prepare(entry, *argument, caller);
    }
}
