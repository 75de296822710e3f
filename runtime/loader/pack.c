/* A pack's life: open, look up, close. */
#include "pack.h"

#include "beside.h"
#include "container.h"
#include "os.h"

#include <stdlib.h>

static kiln_status find_side_files(kiln_view *view, const char *path) {
    if (!(view->flags & KILN_PACK_HAS_BESIDE))
        return KILN_OK;
    if (!kiln_beside)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "call kiln_enable_beside first");
    return kiln_beside->open(view, path);
}

kiln_status kiln_pack_create(const void *bytes, uint64_t size, const char *path, kiln_pack **out) {
    kiln_view *view;
    KILN_TRY(kiln_view_open(bytes, size, &view));
    kiln_status status = find_side_files(view, path);
    if (status != KILN_OK) {
        kiln_view_close(view);
        return status;
    }
    kiln_pack *pack = calloc(1, sizeof *pack);
    if (!pack) {
        kiln_view_close(view);
        return KILN_NO_MEMORY();
    }
    pack->view = view;
    kiln_lock_create(&pack->lock);
    if (view->flags & KILN_PACK_HAS_HOST)
        kiln_device_note_host_images();
    *out = pack;
    return KILN_OK;
}

void kiln_pack_destroy(kiln_pack *pack) {
    for (unsigned slot = 0; slot < KILN_DEVICE_SLOTS; slot++) {
        kiln_binding *binding = atomic_load(&pack->bindings[slot]);
        for (uint32_t i = 0; binding && i < kiln_view_count(pack->view, KILN_TABLE_IMAGES); i++) {
            if (binding->modules[i].handle)
                kiln_pack_unload(pack, binding, i);
            free(binding->modules[i].image);
        }
        free(binding);
    }
    kiln_view_close(pack->view);
    if (pack->mapping)
        kiln_os_unmap(pack->mapping, pack->mapping_size);
    kiln_lock_destroy(&pack->lock);
    free(pack->kernels);
    free(pack);
}

void kiln_pack_close(kiln_pack *pack) {
    if (pack && pack->mapping)
        kiln_pack_destroy(pack);
}

typedef struct {
    const char *name;
    const kiln_pack_header *header;
} choice;

static kiln_status choose(void *context, const kiln_pack_header *header) {
    choice *chosen = context;
    if (chosen->name && strcmp(chosen->name, header->name) != 0)
        return KILN_OK;
    if (chosen->header)
        return KILN_FAIL(KILN_ERROR_NOT_FOUND,
                         "it holds both '%s' and '%s'; choose one with kiln_pack_open_named",
                         chosen->header->name, header->name);
    chosen->header = header;
    return KILN_OK;
}

kiln_status kiln_pack_open_named(const char *path, const char *name, kiln_pack **out) {
    KILN_REQUIRE(path && out);
    *out = NULL;
    void *mapping = NULL;
    size_t size = 0;
    choice chosen = {name, NULL};
    kiln_status status = kiln_os_map(path, &mapping, &size);
    if (status == KILN_OK)
        status = kiln_container_walk(mapping, size, choose, &chosen);
    if (status == KILN_OK && !chosen.header)
        status = KILN_FAIL(KILN_ERROR_NOT_FOUND, "it holds no kiln pack%s%s", name ? " named " : "",
                           name ? name : "");
    if (status == KILN_OK)
        status = kiln_pack_create(chosen.header, chosen.header->size, path, out);
    if (status != KILN_OK) {
        if (mapping)
            kiln_os_unmap(mapping, size);
        kiln_error_prepend("%s", path);
        return status;
    }
    (*out)->mapping = mapping;
    (*out)->mapping_size = size;
    return KILN_OK;
}

kiln_status kiln_pack_open(const char *path, kiln_pack **out) {
    return kiln_pack_open_named(path, NULL, out);
}

kiln_status kiln_pack_verify(kiln_pack *pack) {
    KILN_REQUIRE(pack);
    KILN_TRY(kiln_pack_ready(pack));
    return kiln_view_verify(pack->view);
}

kiln_status kiln_kernel_find(kiln_pack *pack, const char *name, kiln_kernel **out) {
    KILN_REQUIRE(pack && name && out);
    *out = NULL;
    uint32_t index;
    KILN_TRY(kiln_pack_ready(pack));
    KILN_TRY(kiln_view_find(pack->view, KILN_TABLE_KERNEL_NAMES, name, &index));
    *out = &pack->kernels[index];
    (*out)->pack = pack;
    return KILN_OK;
}
