/* What the shim knows of HIP: its devices, the code objects it may take, and the offload bundle. */
#include "shim.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

/* clang aligns each code object to a page. */
enum { BUNDLE_ALIGN = 4096 };

/* HIP 6 gave hipDeviceProp_t a new layout under a new function. Of both, only gcnArchName is read.
 */
enum { PROPERTIES_SIZE = 1472, ARCHITECTURE_SIZE = 256 };
static const struct {
    kiln_shim_entry entry;
    size_t architecture;
} layouts[] = {
    {.entry = KILN_ENTRY_hipGetDevicePropertiesR0600, .architecture = 1160},
    {.entry = KILN_ENTRY_hipGetDeviceProperties, .architecture = 396},
};

static void add_device(const kiln_shim_runtime *runtime, int device, kiln_shim_devices *out) {
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        int (*get)(void *, int) = (int (*)(void *, int))runtime->real[layouts[i].entry];
        _Alignas(8) char properties[PROPERTIES_SIZE] = {0};
        if (get && get(properties, device) == 0) {
            properties[layouts[i].architecture + ARCHITECTURE_SIZE - 1] = 0;
            kiln_shim_add_device(out, properties + layouts[i].architecture);
            return;
        }
    }
    out->unknown = true;
}

static bool find_devices(const kiln_shim_runtime *runtime, kiln_shim_devices *out) {
    int (*get_count)(int *) = (int (*)(int *))runtime->real[KILN_ENTRY_hipGetDeviceCount];
    int count = 0;
    out->unknown = !get_count;
    if (out->unknown)
        return true;
    if (get_count(&count) != 0)
        return false;
    for (int device = 0; device < count; device++)
        add_device(runtime, device, out);
    return count > 0;
}

/* All that run on the device, since HIP's order among them differs from release to release. */
static bool choose(kiln_shim_choice *choice, const kiln_target *device) {
    bool any = false;
    for (uint32_t place = 0; place < choice->module->images.count; place++) {
        kiln_target target;
        if (kiln_shim_rank(choice, place, device, &target)) {
            choice->wanted[place] = true;
            any = true;
        }
    }
    return any;
}

static uint64_t aligned(uint64_t offset) {
    return (offset + BUNDLE_ALIGN - 1) / BUNDLE_ALIGN * BUNDLE_ALIGN;
}

static char *put(char *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

typedef struct {
    uint64_t offset, size, id_size;
} bundle_entry;

/* The magic, a count, each entry with its ID, and then the code objects. */
static kiln_status write_bundle(kiln_shim_choice *choice, uint64_t count, uint64_t table_size,
                                char *bundle) {
    char *table = put(put(bundle, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)), &count, sizeof count);
    uint64_t offset = aligned(table_size);
    for (uint32_t place = 0; place < choice->module->images.count; place++) {
        if (!choice->wanted[place])
            continue;
        const kiln_image_record *image = kiln_shim_image(choice, place);
        bundle_entry entry = {.offset = offset, .size = image->size, .id_size = image->note.count};
        table = put(table, &entry, sizeof entry);
        table = put(table, kiln_view_note(choice->view, image->note), image->note.count);
        KILN_TRY(kiln_shim_decode(choice, place, bundle + offset));
        offset += aligned(image->size);
    }
    return KILN_OK;
}

static kiln_status build(kiln_shim_choice *choice, void **out) {
    uint64_t count = 0, table_size = strlen(BUNDLE_MAGIC) + sizeof count, code_size = 0;
    for (uint32_t place = 0; place < choice->module->images.count; place++) {
        if (!choice->wanted[place])
            continue;
        count++;
        table_size += sizeof(bundle_entry) + kiln_shim_image(choice, place)->note.count;
        code_size += aligned(kiln_shim_image(choice, place)->size);
    }
    uint64_t size = aligned(table_size) + aligned(code_size + KILN_BLOCK_SLACK);
    char *bundle = aligned_alloc(BUNDLE_ALIGN, size);
    if (!bundle)
        return KILN_NO_MEMORY();
    memset(bundle, 0, size);
    kiln_status status = write_bundle(choice, count, table_size, bundle);
    if (status == KILN_OK)
        *out = bundle;
    else
        free(bundle);
    return status;
}

const kiln_shim_vendor kiln_shim_hip = {
    .library = "libamdhip64",
    .witness = "__hipPopCallConfiguration",
    .register_fatbin = KILN_ENTRY___hipRegisterFatBinary,
    .unregister_fatbin = KILN_ENTRY___hipUnregisterFatBinary,
    .node_function = 24,
    .loading_variable = "HIP_ENABLE_DEFERRED_LOADING",
    .eager_loading = "0",
    .find_devices = find_devices,
    .choose = choose,
    .build = build,
};
