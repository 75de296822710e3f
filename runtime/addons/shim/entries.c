/* The registration functions that a binary calls. The functions that
 * take a kernel's address are in thunks.S. */
#include "shim.h"

/* The static form has the names that the linker's --wrap asks for, and keeps them to its binary. */
#ifdef KILN_SHIM_STATIC
#define KILN_SHIM_VISIBILITY "hidden"
#define KILN_SHIM_SYMBOL(name) "__wrap_" #name
#else
#define KILN_SHIM_VISIBILITY "default"
#define KILN_SHIM_SYMBOL(name) KILN_SHIM_PREFIX #name
#endif

#ifdef KILN_SHIM_STATIC
/* A kiln_shim_marker. C cannot give the distance between two symbols as a constant. */
__asm__(".pushsection " KILN_SHIM_STATIC_SECTION ", \"a\", %progbits\n"
        ".balign 4\n"
        ".globl kiln_shim_static_marker\n"
        ".hidden kiln_shim_static_marker\n"
        "kiln_shim_static_marker:\n"
        ".ascii \"" KILN_VERSION "\"\n"
        ".org kiln_shim_static_marker + 16\n"
        ".long __wrap___cudaRegisterFatBinary - .\n"
        ".long __wrap___hipRegisterFatBinary - .\n"
        ".popsection");
extern const kiln_shim_marker kiln_shim_static_marker __attribute__((visibility("hidden")));
#endif

static void *register_module(void *wrapper, const kiln_shim_vendor *vendor) {
#ifdef KILN_SHIM_STATIC
    /* This use keeps the marker under --gc-sections. */
    __asm__ volatile("" : : "r"(&kiln_shim_static_marker));
#endif
    kiln_shim_module *module = kiln_shim_register(wrapper, vendor);
    if (module && module->record && !atomic_exchange(&module->binary->any_shrunk, true))
        kiln_shim_adopt_neighbours(wrapper, module->binary->runtime);
    return module;
}

#define EXPORTED(result, name, parameters)                              \
    __attribute__((visibility(KILN_SHIM_VISIBILITY), used))             \
    result kiln_shim_##name parameters __asm__(KILN_SHIM_SYMBOL(name)); \
    result kiln_shim_##name parameters

#define HANDLE_register(vendor, name)                         \
    EXPORTED(void *, name, (void *wrapper)) {                 \
        return register_module(wrapper, &kiln_shim_##vendor); \
    }
#define HANDLE_unregister(vendor, name)    \
    EXPORTED(void, name, (void *handle)) { \
        kiln_shim_unregister(handle);      \
    }
#define HANDLE_initialize(vendor, name)                         \
    EXPORTED(char, name, (void *handle)) {                      \
        return kiln_shim_initialize(handle, KILN_ENTRY_##name); \
    }

/* A registration's arguments are all pointers and integers. Both ABIs give each a register or eight
 * bytes of stack, so they can be kept and passed on as words. */
#define ARGUMENTS_1(type) type handle
#define ARGUMENTS_4(type) ARGUMENTS_1(type), type a, type b, type c
#define ARGUMENTS_5(type) ARGUMENTS_4(type), type d
#define ARGUMENTS_6(type) ARGUMENTS_5(type), type e
#define ARGUMENTS_7(type) ARGUMENTS_6(type), type f
#define ARGUMENTS_8(type) ARGUMENTS_7(type), type g
#define ARGUMENTS_10(type) ARGUMENTS_8(type), type h, type i

#define KILN_LAUNCH(...)
#define KILN_HANDLE(vendor, name, action) HANDLE_##action(vendor, name)
#define KILN_RECORD(vendor, name, arguments, role)                                             \
    EXPORTED(void, name, (ARGUMENTS_##arguments(void *))) {                                    \
        const uintptr_t words[1 + KILN_SHIM_MAX_WORDS] = {ARGUMENTS_##arguments((uintptr_t))}; \
        kiln_shim_record(handle, KILN_ENTRY_##name, words + 1);                                \
    }
#include "entries.def"
