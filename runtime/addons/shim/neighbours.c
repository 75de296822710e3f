/* An untouched program or library may be handed a shrunk library's kernel: it imports the kernel,
 * or is given a pointer, or has the copy of a C++ template that the dynamic linker chose for both.
 * Its call would reach the runtime while the kernel's module sleeps. So the untouched binaries that
 * are loaded, and use the same copy of the runtime, get the shim's entry points in their global
 * offset tables. From then on the shim must stay loaded. */
#include "loaded.h"
#include "log.h"
#include "shim.h"

/* thunks.S. Only the entry points that take an address have one. */
extern const uintptr_t kiln_shim_thunks[] __attribute__((visibility("hidden")));

typedef struct {
    kiln_shim_runtime *runtime;
    const char *runtime_name; /* as the shrunk binary needs it, or NULL */
    bool any;
} adoption;

static bool find_entry(const kiln_shim_vendor *vendor, const char *name, size_t *out) {
    for (*out = 0; *out < KILN_ENTRY_COUNT; ++*out) {
        const kiln_shim_entry_info *info = &kiln_shim_entries[*out];
        if (info->vendor == vendor && info->form != KILN_FORM_NONE && *info->name == *name &&
            strcmp(info->name, name) == 0)
            return true;
    }
    return false;
}

static bool write_slot(const kiln_loaded *loaded, uintptr_t *slot, uintptr_t value) {
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)slot - (uintptr_t)slot % page_size;
    /* The dynamic linker protects only the pages that end within the range. */
    bool read_only = (uintptr_t)page + page_size > loaded->relro_begin &&
                     (uintptr_t)page + page_size <= loaded->relro_end;
    if (read_only && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (read_only)
        mprotect(page, page_size, PROT_READ);
    return true;
}

/* Whether the import leads to `function`, or will once it is bound. */
static bool leads_to(const kiln_loaded *loaded, const kiln_loaded_import *import,
                     kiln_shim_code function, bool needs_same_runtime) {
    /* A program that is not position-independent gives an import whose address it takes an address
     * of its own. That is `function`, and sending it to the shim would make a loop. */
    if (!function || loaded->symbols[import->symbol].st_value)
        return false;
    if (kiln_loaded_holds(loaded, *import->slot))
        return needs_same_runtime;
    return *import->slot == (uintptr_t)function;
}

static int adopt(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    adoption *state = context;
    kiln_shim_runtime *runtime = state->runtime;
    kiln_loaded loaded;
    kiln_loaded_read(info, &loaded);
    const char *needed = kiln_loaded_needs(&loaded, runtime->vendor->library);
    if (!needed || kiln_loaded_needs(&loaded, KILN_SHIM_SONAME))
        return 0;
    bool needs_same_runtime = state->runtime_name && strcmp(needed, state->runtime_name) == 0;
    bool adopted = false;
    kiln_loaded_import import;
    for (size_t position = 0, entry; kiln_loaded_next_import(&loaded, &position, &import);) {
        if (!find_entry(runtime->vendor, import.name, &entry))
            continue;
        if (!leads_to(&loaded, &import, runtime->real[entry], needs_same_runtime))
            continue;
        if (!adopted) {
            kiln_lock_acquire(&kiln_shim_lock);
            adopted = kiln_shim_binary_add(loaded.begin, loaded.end, runtime);
            kiln_lock_release(&kiln_shim_lock);
            state->any = true;
        }
        if (!adopted || !write_slot(&loaded, import.slot, kiln_shim_thunks[entry]))
            kiln_log("shim: cannot follow the calls that '%s' makes to %s", loaded.path,
                     import.name);
    }
    return 0;
}

void kiln_shim_adopt_neighbours(const void *wrapper, kiln_shim_runtime *runtime) {
    kiln_loaded loaded;
    if (!kiln_loaded_find((uintptr_t)wrapper, &loaded))
        return;
    /* A runtime that is linked statically has no other users. */
    if (kiln_loaded_holds(&loaded, (uintptr_t)runtime->real[runtime->vendor->register_fatbin]))
        return;
    adoption state = {.runtime = runtime,
                      .runtime_name = kiln_loaded_needs(&loaded, runtime->vendor->library)};
    dl_iterate_phdr(adopt, &state);
    if (state.any)
        kiln_os_stay_loaded();
}
