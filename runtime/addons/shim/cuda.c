/* What the shim knows of cudart: its devices, the images it may take, and the fatbin. */
#include "fatbin_layout.h"
#include "shim.h"

#include <stdio.h>

enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

/* CUDA 12's static library gives a context the modules that it has when it makes the context, and
 * never looks again. Asking for the version starts no driver. */
static kiln_shim_lateness static_lateness(const kiln_shim_code *real) {
    int (*get_version)(int *) = (int (*)(int *))real[KILN_ENTRY_cudaRuntimeGetVersion];
    int version = 0;
    if (get_version)
        get_version(&version);
    return version >= 13000 ? KILN_LATE_ALONE : KILN_LATE_NEVER;
}

static bool find_devices(const kiln_shim_runtime *runtime, kiln_shim_devices *out) {
    int (*get_count)(int *) = (int (*)(int *))runtime->real[KILN_ENTRY_cudaGetDeviceCount];
    int (*get_attribute)(int *, int, int) =
        (int (*)(int *, int, int))runtime->real[KILN_ENTRY_cudaDeviceGetAttribute];
    int count = 0;
    out->unknown = !get_count || !get_attribute;
    if (out->unknown)
        return true;
    if (get_count(&count) != 0)
        return false;
    for (int device = 0; device < count; device++) {
        int major = 0, minor = 0;
        char name[32];
        get_attribute(&major, ATTRIBUTE_MAJOR, device);
        get_attribute(&minor, ATTRIBUTE_MINOR, device);
        snprintf(name, sizeof name, "sm_%d%d", major, minor);
        kiln_shim_add_device(out, name);
    }
    return count > 0;
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0;
}

/* The newest cubins that run on the device: there may be a plain one, an 'a' and an 'f'. If the
 * driver may compile instead, it also gets all the PTX that it could use. */
static bool choose(kiln_shim_choice *choice, const kiln_target *device) {
    uint32_t count = choice->module->images.count;
    unsigned best_rank = 0, newest_cubin = 0;
    bool best_is_ptx = false;
    kiln_target target;
    for (uint32_t place = 0; place < count; place++) {
        unsigned rank = kiln_shim_rank(choice, place, device, &target);
        if (rank && !target.ptx && target.number > newest_cubin)
            newest_cubin = target.number;
        if (rank > best_rank) {
            best_rank = rank;
            best_is_ptx = target.ptx;
        }
    }
    bool compiles = best_is_ptx || is_set("CUDA_FORCE_PTX_JIT") || is_set("CUDA_FORCE_JIT");
    for (uint32_t place = 0; best_rank && place < count; place++)
        if (kiln_shim_rank(choice, place, device, &target))
            choice->wanted[place] |= target.ptx ? compiles : target.number == newest_cubin;
    return best_rank != 0;
}

static kiln_status damaged(void) {
    return KILN_FAIL(KILN_ERROR_DAMAGED, "the binary is damaged: its pack holds no fatbin headers");
}

/* The entry's header for a payload that is no longer compressed. A foreign payload still is. */
static kiln_status read_entry(const kiln_shim_choice *choice, uint32_t place, fatbin_entry *out) {
    const kiln_image_record *image = kiln_shim_image(choice, place);
    if (image->note.count < sizeof *out)
        return damaged();
    memcpy(out, kiln_view_note(choice->view, image->note), sizeof *out);
    if (out->header_size != image->note.count)
        return damaged();
    if (image->flags & KILN_IMAGE_FOREIGN)
        return out->padded_size == image->size ? KILN_OK : damaged();
    uint64_t size = (uint64_t)image->size + (out->kind == FATBIN_PTX);
    out->padded_size = (size + FATBIN_ALIGN - 1) / FATBIN_ALIGN * FATBIN_ALIGN;
    out->flags &= ~(uint64_t)(FATBIN_ZLIB | FATBIN_LZ4 | FATBIN_ZSTD);
    out->compressed_size = 0;
    out->size = 0;
    return KILN_OK;
}

static kiln_status write_entries(kiln_shim_choice *choice, char *out) {
    for (uint32_t place = 0; place < choice->module->images.count; place++) {
        fatbin_entry entry;
        if (!choice->wanted[place])
            continue;
        KILN_TRY(read_entry(choice, place, &entry));
        memcpy(out, kiln_view_note(choice->view, kiln_shim_image(choice, place)->note),
               entry.header_size);
        memcpy(out, &entry, sizeof entry);
        KILN_TRY(kiln_shim_decode(choice, place, out + entry.header_size));
        out += entry.header_size + entry.padded_size;
    }
    return KILN_OK;
}

static kiln_status build(kiln_shim_choice *choice, void **out) {
    kiln_range note = choice->module->note;
    fatbin_header header;
    if (note.count < sizeof header)
        return damaged();
    memcpy(&header, kiln_view_note(choice->view, note), sizeof header);
    if (header.header_size != note.count)
        return damaged();
    header.size = 0;
    for (uint32_t place = 0; place < choice->module->images.count; place++) {
        fatbin_entry entry;
        if (!choice->wanted[place])
            continue;
        KILN_TRY(read_entry(choice, place, &entry));
        header.size += entry.header_size + entry.padded_size;
    }
    char *fatbin = calloc(1, header.header_size + header.size + KILN_BLOCK_SLACK);
    if (!fatbin)
        return KILN_NO_MEMORY();
    memcpy(fatbin, kiln_view_note(choice->view, note), header.header_size);
    memcpy(fatbin, &header, sizeof header);
    kiln_status status = write_entries(choice, fatbin + header.header_size);
    if (status == KILN_OK)
        *out = fatbin;
    else
        free(fatbin);
    return status;
}

const kiln_shim_vendor kiln_shim_cuda = {
    .library = "libcudart",
    .witness = "__cudaPopCallConfiguration",
    .register_fatbin = KILN_ENTRY___cudaRegisterFatBinary,
    .unregister_fatbin = KILN_ENTRY___cudaUnregisterFatBinary,
    .node_function = 0,
    .loading_variable = "CUDA_MODULE_LOADING",
    .eager_loading = "EAGER",
    .static_lateness = static_lateness,
    .find_devices = find_devices,
    .choose = choose,
    .build = build,
};
