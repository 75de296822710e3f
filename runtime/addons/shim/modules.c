/* A module's life: recorded, woken, unregistered. */
#include "log.h"
#include "shim.h"

static kiln_shim_runtime *runtime_of(const kiln_shim_module *module) {
    return module->binary->runtime;
}

static bool names_symbol(const kiln_shim_call *call) {
    return kiln_shim_entries[call->entry].role == KILN_ROLE_SYMBOL;
}

/* A later registration of an address is held back, so that the first wins whichever wakes first. */
static void replay(kiln_shim_call *call) {
    kiln_shim_runtime *runtime = runtime_of(call->module);
    uintptr_t w[KILN_SHIM_MAX_WORDS] = {0};
    memcpy(w, call->words, call->word_count * sizeof *w);
    if (call->replayed || !runtime->real[call->entry])
        return;
    if (names_symbol(call) && kiln_shim_symbols_first(&runtime->symbols, w[0]) != call)
        return;
    typedef void registration(void *, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                              uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    ((registration *)runtime->real[call->entry])(call->module->handle, w[0], w[1], w[2], w[3], w[4],
                                                 w[5], w[6], w[7], w[8]);
    call->replayed = true;
}

static void register_with_runtime(kiln_shim_module *module, void *wrapper) {
    kiln_shim_runtime *runtime = runtime_of(module);
    module->handle = ((void *(*)(void *))runtime->real[runtime->vendor->register_fatbin])(wrapper);
    module->awake = true;
    for (kiln_shim_call *call = module->calls; call; call = call->next)
        replay(call);
}

static void release(kiln_shim_module *module) {
    if (--module->holders)
        return;
    for (kiln_shim_call *call = module->calls, *next; call; call = next) {
        next = call->next;
        free(call);
    }
    kiln_shim_binary_release(module->binary);
    kiln_lock_destroy(&module->waking);
    free(module->fatbin);
    free(module);
}

/* Without the shim's lock. Threads that want one module wait for each other here. */
static void decode_and_register(kiln_shim_module *module, const kiln_shim_devices *devices) {
    kiln_lock_acquire(&module->waking);
    void *fatbin = NULL;
    if (!module->awake && kiln_shim_rebuild(module, devices, &fatbin) != KILN_OK)
        kiln_log("shim: module %u is not registered: %s", module->record->module,
                 kiln_last_error());
    kiln_lock_acquire(&kiln_shim_lock);
    if (fatbin && !module->unregistered) {
        module->fatbin = fatbin;
        module->wrapper.fatbin = (uintptr_t)fatbin;
        kiln_shim_begin_registration(runtime_of(module));
        register_with_runtime(module, &module->wrapper);
        kiln_shim_end_registration(runtime_of(module));
    } else {
        free(fatbin);
    }
    kiln_lock_release(&kiln_shim_lock);
    kiln_lock_release(&module->waking);
}

/* At start the driver must not be asked for its devices: the process may yet fork, or set
 * CUDA_VISIBLE_DEVICES. */
typedef enum { FOR_ANY_DEVICE, FOR_PRESENT_DEVICES } wake_purpose;

/* With the lock, which it lets go of. False if the module still sleeps or is gone; the runtime then
 * has an error of its own for the caller. */
static bool wake(kiln_shim_module *module, wake_purpose purpose) {
    if (module->awake)
        return true;
    kiln_shim_runtime *runtime = runtime_of(module);
    kiln_shim_devices devices = {0};
    module->holders++;
    kiln_lock_release(&kiln_shim_lock);
    if (purpose == FOR_ANY_DEVICE)
        decode_and_register(module, NULL);
    else if (runtime->vendor->find_devices(runtime, &devices))
        decode_and_register(module, &devices);
    kiln_lock_acquire(&kiln_shim_lock);
    bool awake = module->awake && !module->unregistered;
    release(module);
    return awake;
}

bool kiln_shim_wake_symbol(kiln_shim_call *call) {
    if (!wake(call->module, FOR_PRESENT_DEVICES))
        return false;
    replay(call); /* it may have been held back for a module that is gone by now */
    return true;
}

void kiln_shim_wake_all(kiln_shim_runtime *runtime) {
    for (;;) {
        kiln_shim_module *module = runtime->modules;
        while (module && (module->awake || module->tried))
            module = module->next;
        if (!module)
            return;
        module->tried = true;
        wake(module, FOR_PRESENT_DEVICES);
    }
}

static const kiln_shrunk_record *record_of(const kiln_fatbin_wrapper *wrapper) {
    if (wrapper->magic != KILN_SHRUNK_WRAPPER_MAGIC)
        return NULL;
    int64_t distance = (int64_t)wrapper->version_or_distance * KILN_SHRUNK_ALIGN;
    return (const void *)((const char *)wrapper + distance);
}

static bool is_eager(const kiln_shim_module *module) {
    if (runtime_of(module)->lateness == KILN_LATE_NEVER)
        return true;
    const char *asked = kiln_os_environment("KILN_EAGER");
    return (module->record->flags & KILN_SHRUNK_EAGER) || (asked && *asked && *asked != '0');
}

kiln_shim_module *kiln_shim_register(void *wrapper, const kiln_shim_vendor *vendor) {
    kiln_shim_module *module = calloc(1, sizeof *module);
    kiln_shim_binary *binary = module ? kiln_shim_binary_hold(wrapper, vendor) : NULL;
    if (!binary) {
        kiln_log("shim: a module is not registered: %s is not loaded, or memory is out",
                 vendor->library);
        free(module);
        return NULL;
    }
    module->binary = binary;
    module->record = record_of(wrapper);
    module->last_call = &module->calls;
    module->holders = 1;
    kiln_lock_create(&module->waking);

    kiln_lock_acquire(&kiln_shim_lock);
    module->previous = &binary->runtime->modules;
    module->next = *module->previous;
    if (module->next)
        module->next->previous = &module->next;
    *module->previous = module;
    if (module->record) {
        module->wrapper = (kiln_fatbin_wrapper){
            .magic = module->record->wrapper_magic,
            .version_or_distance = module->record->wrapper_version,
            .prelinked = ((const kiln_fatbin_wrapper *)wrapper)->prelinked,
        };
        if (is_eager(module))
            wake(module, FOR_ANY_DEVICE);
    } else {
        register_with_runtime(module, wrapper);
    }
    kiln_lock_release(&kiln_shim_lock);
    return module;
}

static kiln_shim_call *add_call(kiln_shim_module *module, kiln_shim_entry entry,
                                const uintptr_t words[KILN_SHIM_MAX_WORDS]) {
    uint8_t count = KILN_SHIM_MAX_WORDS;
    while (count && !words[count - 1])
        count--;
    kiln_shim_call *call = malloc(sizeof *call + count * sizeof *words);
    if (!call)
        return NULL;
    *call = (kiln_shim_call){.module = module, .entry = (uint16_t)entry, .word_count = count};
    memcpy(call->words, words, count * sizeof *words);
    if (names_symbol(call) && !kiln_shim_symbols_add(&runtime_of(module)->symbols, call)) {
        free(call);
        return NULL;
    }
    *module->last_call = call;
    module->last_call = &call->next;
    kiln_shim_forget_ready();
    return call;
}

void kiln_shim_record(void *handle, kiln_shim_entry entry,
                      const uintptr_t words[KILN_SHIM_MAX_WORDS]) {
    kiln_shim_module *module = handle;
    if (!module)
        return;
    kiln_lock_acquire(&kiln_shim_lock);
    kiln_shim_call *call = add_call(module, entry, words);
    if (!call)
        kiln_log("shim: %s: out of host memory", kiln_shim_entries[entry].name);
    else if (module->awake)
        replay(call);
    else if (kiln_shim_entries[entry].role == KILN_ROLE_AT_START)
        wake(module, FOR_ANY_DEVICE);
    kiln_lock_release(&kiln_shim_lock);
}

char kiln_shim_initialize(void *handle, kiln_shim_entry entry) {
    kiln_shim_module *module = handle;
    if (!module)
        return 0;
    kiln_lock_acquire(&kiln_shim_lock);
    bool awake = wake(module, FOR_PRESENT_DEVICES);
    kiln_lock_release(&kiln_shim_lock);
    if (!awake)
        return 0;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): its binary still holds the module */
    return ((char (*)(void *))runtime_of(module)->real[entry])(module->handle);
}

void kiln_shim_unregister(void *handle) {
    kiln_shim_module *module = handle;
    if (!module)
        return;
    kiln_shim_runtime *runtime = runtime_of(module);
    kiln_lock_acquire(&kiln_shim_lock);
    module->unregistered = true;
    *module->previous = module->next;
    if (module->next)
        module->next->previous = module->previous;
    for (kiln_shim_call *call = module->calls; call; call = call->next)
        if (names_symbol(call))
            kiln_shim_symbols_remove(&runtime->symbols, call);
    kiln_shim_forget_ready();
    if (module->awake)
        ((void (*)(void *))runtime->real[runtime->vendor->unregister_fatbin])(module->handle);
    release(module);
    kiln_lock_release(&kiln_shim_lock);
}
