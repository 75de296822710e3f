/* The shim stands between a shrunk binary and cudart or HIP.
 *
 * At start it hands the compiler's constructors a handle of its own, and records what they register
 * (modules.c, symbols.c). A module then sleeps until a call names one of its kernels or variables
 * (thunks.S, enter.c). To wake it, the shim decodes the images that the process's devices may use,
 * puts them in a new fatbin (images.c, cuda.c, hip.c), and replays the registration.
 *
 * Nothing may call the dynamic linker or start the driver while it holds kiln_shim_lock: a
 * constructor takes that lock under the dynamic linker's own. */
#ifndef KILN_SHIM_H
#define KILN_SHIM_H

#include "block.h"
#include "contract.h"
#include "os.h"
#include "target.h"
#include "view.h"

typedef void (*kiln_shim_code)(void);

/* The runtime's functions that the shim calls, but does not stand in for. */
#define KILN_SHIM_QUERIES(QUERY)        \
    QUERY(cuda, cudaGetDeviceCount)     \
    QUERY(cuda, cudaDeviceGetAttribute) \
    QUERY(cuda, cudaRuntimeGetVersion)  \
    QUERY(hip, hipGetDeviceCount)       \
    QUERY(hip, hipGetDeviceProperties)  \
    QUERY(hip, hipGetDevicePropertiesR0600)

/* thunks.S counts the rows of entries.def in the same way. */
typedef enum {
#define KILN_SHIM_ENUMERATOR(vendor, name) KILN_ENTRY_##name,
#define KILN_LAUNCH(vendor, name, ...) KILN_SHIM_ENUMERATOR(vendor, name)
#define KILN_RECORD KILN_LAUNCH
#define KILN_HANDLE KILN_LAUNCH
#include "entries.def"
    KILN_SHIM_QUERIES(KILN_SHIM_ENUMERATOR) KILN_ENTRY_COUNT
} kiln_shim_entry;

/* How an argument leads to host addresses. */
typedef enum {
    KILN_FORM_NONE,
    KILN_FORM_ADDRESS,
    KILN_FORM_KERNEL_NODE, /* points at a graph's kernel node parameters */
    KILN_FORM_ANY_NODE,    /* points at the parameters of a node of any type */
    KILN_FORM_NEW_NODE,    /* the same, but CUDA 13 moved it to the next argument */
    KILN_FORM_LAUNCH_LIST  /* points at launch parameters, which the next argument counts */
} kiln_shim_form;

typedef enum {
    KILN_ROLE_PLAIN,
    KILN_ROLE_SYMBOL, /* its second argument is a kernel's or a variable's host address */
    /* The program uses what it registers with no call that the shim sees, so the module cannot
     * sleep: a managed variable, say. */
    KILN_ROLE_AT_START
} kiln_shim_role;

typedef struct kiln_shim_vendor kiln_shim_vendor;
typedef struct kiln_shim_runtime kiln_shim_runtime;
typedef struct kiln_shim_module kiln_shim_module;

typedef struct {
    const kiln_shim_vendor *vendor;
    const char *name;
    kiln_shim_form form;
    unsigned argument;
    kiln_shim_role role;
} kiln_shim_entry_info;

extern const kiln_shim_entry_info kiln_shim_entries[KILN_ENTRY_COUNT];

/* The distinct architectures of the process's devices. */
#define KILN_SHIM_MAX_DEVICES 16U
typedef struct {
    kiln_target targets[KILN_SHIM_MAX_DEVICES];
    unsigned count;
    bool unknown; /* there are others, which kiln cannot name */
} kiln_shim_devices;

/* The images of one module that go to the runtime. */
typedef struct {
    kiln_view *view;
    const kiln_module_record *module;
    bool wanted[KILN_MAX_MODULE_IMAGES];
    uint32_t damaged; /* after a failure, the place in `wanted` of the image that caused it */
} kiln_shim_choice;

/* Whether a runtime takes a module while the program is running. A shared one must, for dlopen. */
typedef enum {
    KILN_LATE_ANY_TIME,
    KILN_LATE_ALONE, /* only while no other thread is in a call that looks an address up */
    KILN_LATE_NEVER
} kiln_shim_lateness;

struct kiln_shim_vendor {
    const char *library; /* how the runtime's file name starts */
    const char *witness; /* a function that every binary with a kernel imports and keeps */
    kiln_shim_entry register_fatbin, unregister_fatbin;
    size_t node_function;         /* the offset of `func` in kernel node parameters */
    const char *loading_variable; /* if this has the next value, all modules load together */
    const char *eager_loading;

    /* Of a runtime that is linked statically, from its functions. NULL if there is no such thing.
     */
    kiln_shim_lateness (*static_lateness)(const kiln_shim_code *real);
    /* False if there is no driver or no device. */
    bool (*find_devices)(const kiln_shim_runtime *runtime, kiln_shim_devices *out);
    /* Adds every image that the runtime might take for the device. False if none fits. */
    bool (*choose)(kiln_shim_choice *choice, const kiln_target *device);
    /* A fatbin or bundle of the wanted images, for free(). */
    kiln_status (*build)(kiln_shim_choice *choice, void **out);
};

extern const kiln_shim_vendor kiln_shim_cuda, kiln_shim_hip;

/* One recorded registration. */
#define KILN_SHIM_MAX_WORDS 9U
typedef struct kiln_shim_call {
    struct kiln_shim_call *next, *next_in_bucket;
    kiln_shim_module *module;
    uint16_t entry;
    uint8_t word_count;
    bool replayed;
    uintptr_t words[]; /* the arguments after the handle, less the zeros at their end */
} kiln_shim_call;

/* A hash table of the calls that register a host address. Each chain is in the calls' order. */
typedef struct {
    kiln_shim_call **buckets;
    size_t capacity, count;
} kiln_shim_symbols;

/* One copy of cudart or HIP. It is never freed, so launches read it without the lock. */
#define KILN_SHIM_READY_SLOTS 2048U
struct kiln_shim_runtime {
    const kiln_shim_vendor *vendor;
    kiln_shim_runtime *next;
    kiln_shim_code real[KILN_ENTRY_COUNT];
    kiln_shim_lateness lateness;
    /* A cache of the addresses that need no work, and can only be meant for this runtime. */
    atomic_uintptr_t ready[KILN_SHIM_READY_SLOTS];
    size_t binaries; /* with none, its code may be gone */
    kiln_shim_symbols symbols;
    kiln_shim_module *modules;
};

/* A program or library whose calls come to the shim. */
typedef struct kiln_shim_binary {
    struct kiln_shim_binary *next;
    uintptr_t begin, end;
    kiln_shim_runtime *runtime;
    size_t modules;
    atomic_bool any_shrunk;
    kiln_lock opening;
    kiln_view *view; /* NULL until a module wakes */
} kiln_shim_binary;

struct kiln_shim_module {
    void *handle; /* the runtime's, once awake */
    kiln_shim_module *next, **previous;
    kiln_shim_binary *binary;
    const kiln_shrunk_record *record; /* NULL if its wrapper was left alone */
    kiln_shim_call *calls, **last_call;
    /* The runtime reads these two again for each new context. */
    kiln_fatbin_wrapper wrapper;
    void *fatbin;
    kiln_lock waking;
    unsigned holders; /* its binary, and each thread that is waking it */
    bool awake, unregistered;
    bool tried; /* by kiln_shim_wake_all */
};

/* runtimes.c */

/* Guards all of the above but what is marked otherwise. */
extern kiln_lock kiln_shim_lock;
extern _Atomic(kiln_shim_runtime *) kiln_shim_runtimes;

/* The binary that holds `wrapper`, with one more module counted. NULL if it has no runtime. */
kiln_shim_binary *kiln_shim_binary_hold(const void *wrapper, const kiln_shim_vendor *vendor);

/* These need the lock. */
void kiln_shim_binary_release(kiln_shim_binary *binary);
kiln_shim_binary *kiln_shim_binary_at(uintptr_t address, const kiln_shim_vendor *vendor);
kiln_shim_binary *kiln_shim_binary_add(uintptr_t begin, uintptr_t end, kiln_shim_runtime *runtime);
void kiln_shim_note_ready(kiln_shim_runtime *runtime, uintptr_t address);
void kiln_shim_forget_ready(void);

static inline size_t kiln_shim_hash(uintptr_t address) {
    return (size_t)((address * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

/* link_shared.c or link_static.c. Neither may be called with the lock. */

typedef struct {
    uintptr_t begin, end;
    kiln_shim_code real[KILN_ENTRY_COUNT];
    kiln_shim_lateness lateness;
} kiln_shim_link;

/* The binary that holds `address`, and the vendor's functions as that binary would get them. */
void kiln_shim_find_link(const void *address, const kiln_shim_vendor *vendor, kiln_shim_link *out);

/* neighbours.c, without the lock. `wrapper` is in a shrunk binary that uses `runtime`. */
void kiln_shim_adopt_neighbours(const void *wrapper, kiln_shim_runtime *runtime);

/* exclusion.c, for a runtime that is KILN_LATE_ALONE. */

/* A function that calls the entry point with its own arguments, but never during a registration. It
 * serves this thread's next call. */
kiln_shim_code kiln_shim_guarded(const kiln_shim_runtime *runtime, kiln_shim_entry entry);

/* The runtime that this thread is in through such a function, or NULL. */
const kiln_shim_runtime *kiln_shim_entered(void);

void kiln_shim_begin_registration(const kiln_shim_runtime *runtime);
void kiln_shim_end_registration(const kiln_shim_runtime *runtime);

/* symbols.c. These need the lock. */

bool kiln_shim_symbols_add(kiln_shim_symbols *symbols, kiln_shim_call *call);
void kiln_shim_symbols_remove(kiln_shim_symbols *symbols, const kiln_shim_call *call);
kiln_shim_call *kiln_shim_symbols_first(const kiln_shim_symbols *symbols, uintptr_t address);

/* modules.c */

kiln_shim_module *kiln_shim_register(void *wrapper, const kiln_shim_vendor *vendor);
void kiln_shim_record(void *handle, kiln_shim_entry entry,
                      const uintptr_t words[KILN_SHIM_MAX_WORDS]);
char kiln_shim_initialize(void *handle, kiln_shim_entry entry);
void kiln_shim_unregister(void *handle);

/* These need the lock, and let go of it while they decode. The first says whether the runtime now
 * knows the address. */
bool kiln_shim_wake_symbol(kiln_shim_call *call);
void kiln_shim_wake_all(kiln_shim_runtime *runtime);

/* images.c */

/* The module's fatbin or bundle for `devices`, or for any device if that is NULL. */
kiln_status kiln_shim_rebuild(kiln_shim_module *module, const kiln_shim_devices *devices,
                              void **out);

/* Takes an architecture's name, such as sm_90. */
void kiln_shim_add_device(kiln_shim_devices *devices, const char *name);

/* The rest take an image's place in its module. */
const kiln_image_record *kiln_shim_image(const kiln_shim_choice *choice, uint32_t place);

/* As kiln_target_rank; 0 also for a foreign image, and for one whose file is missing. */
unsigned kiln_shim_rank(const kiln_shim_choice *choice, uint32_t place, const kiln_target *device,
                        kiln_target *out_target);

/* `out` has room for KILN_BLOCK_SLACK bytes more than the image, and they are left zero. */
kiln_status kiln_shim_decode(kiln_shim_choice *choice, uint32_t place, char *out);

/* enter.c. thunks.S calls it with the caller's first six arguments, and jumps to what it returns.
 */
kiln_shim_code kiln_shim_enter(kiln_shim_entry entry, const void *const *arguments,
                               const void *caller);

#endif
