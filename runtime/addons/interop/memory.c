/* Imports memory, and maps it as a buffer or an image. */
#include "vendor.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    kiln_shared_memory shared;
    kiln_link link;
    kiln_interop_calls calls;
    void *external, *base;
} import;

kiln_link *kiln_memory_link(kiln_shared_memory *memory) {
    return &((import *)memory)->link;
}

static kiln_status prepare(import *self, kiln_device *device, kiln_memory_kind kind, bool image) {
    KILN_TRY(kiln_link_open(device, &self->link));
    if (kind < KILN_MEMORY_OPAQUE_FD || kind > KILN_MEMORY_D3D11_KMT)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "%d is no kiln_memory_kind", (int)kind);
    KILN_TRY(kiln_link_check_system(kind == KILN_MEMORY_OPAQUE_FD));
    KILN_TRY(kiln_link_bind(&self->link, self->link.vendor->memory_calls, &self->calls));
    return image ? kiln_link_bind(&self->link, self->link.vendor->image_calls, &self->calls)
                 : KILN_OK;
}

kiln_status kiln_memory_probe(kiln_device *device, kiln_memory_kind kind, bool image) {
    KILN_REQUIRE(device);
import unused;
    return prepare(&unused, device, kind, image);
}

static bool is_image(const kiln_image_shape *image) {
    return image->width || image->height || image->levels || image->channels || image->channel_bits;
}

static kiln_status check_layout(const kiln_memory_layout *layout) {
    const kiln_image_shape *image = &layout->image;
    if (layout->offset >= layout->allocation_bytes ||
        layout->bytes > layout->allocation_bytes - layout->offset)
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "%" PRIu64 " bytes at offset %" PRIu64
                         " do not lie in an allocation of %" PRIu64,
                         layout->bytes, layout->offset, layout->allocation_bytes);
    if (!is_image(image))
        return KILN_OK;
    if (!image->width || !image->height || !image->levels)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "an image's width, height and levels cannot be 0");
    uint32_t bits = image->channel_bits;
    if ((image->channels != 1 && image->channels != 2 && image->channels != 4) ||
        (bits != 8 && bits != 16 && bits != 32) ||
        (unsigned)image->channel_kind > KILN_CHANNEL_FLOAT ||
        (bits == 8 && image->channel_kind == KILN_CHANNEL_FLOAT))
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "an image has 1, 2 or 4 channels of 8-, 16- or 32-bit integers or of 16- "
                         "or 32-bit floats, not %" PRIu32 " of %" PRIu32 " bits and kind %d",
                         image->channels, bits, (int)image->channel_kind);
    return KILN_OK;
}

/* All of it is mapped, since HIP 5 ignores an offset, and CUDA wants one aligned. */
static kiln_status map_buffer(import *self) {
    kiln_external_buffer whole = {.size = self->shared.layout.allocation_bytes};
    void *base;
    KILN_TRY(kiln_link_check(&self->link, self->calls.map_buffer(&base, self->external, &whole),
                             "mapping the buffer"));
    self->base = base;
    self->shared.pointer = (char *)base + self->shared.layout.offset;
    return KILN_OK;
}

static kiln_status map_image(import *self) {
    const kiln_link *link = &self->link;
    kiln_external_mipmap mipmap = {0};
    kiln_array_resource first = {0};
    unsigned long long surface;
    void *levels;
    link->vendor->describe_image(&self->shared.layout, &mipmap);
    KILN_TRY(kiln_link_check(link, self->calls.map_image(&levels, self->external, &mipmap),
                             "mapping the image"));
    self->shared.mipmapped_array = levels;
    KILN_TRY(kiln_link_check(link, self->calls.level(&first.array, levels, 0),
                             "finding the image's first level"));
    KILN_TRY(kiln_link_check(link, self->calls.create_surface(&surface, &first),
                             "making the image's surface"));
    self->shared.surface = surface;
    return KILN_OK;
}

static kiln_status import_and_map(import *self, kiln_memory_kind kind, kiln_os_handle handle) {
    const kiln_memory_layout *layout = &self->shared.layout;
    kiln_external_memory description = {.type = (int)kind,
                                        .size = layout->allocation_bytes,
                                        .flags = layout->dedicated ? KILN_EXTERNAL_DEDICATED : 0};
    void *external;
    KILN_TRY(kiln_link_lend(&self->link, handle, &description.handle));
    KILN_TRY(kiln_link_check(&self->link, self->calls.import_memory(&external, &description),
                             "importing the memory"));
    kiln_link_imported(&self->link);
    self->external = external;
    return is_image(&layout->image) ? map_image(self) : map_buffer(self);
}

static void unmap_and_destroy(import *self) {
    if (self->shared.surface)
        self->calls.destroy_surface(self->shared.surface);
    if (self->shared.mipmapped_array)
        self->calls.unmap_image(self->shared.mipmapped_array);
    if (self->base)
        self->calls.unmap_buffer(self->base);
    if (self->external)
        self->calls.destroy_memory(self->external);
}

static kiln_status fill(import *self, kiln_device *device, kiln_memory_kind kind,
                        kiln_os_handle handle) {
    int previous;
    KILN_TRY(prepare(self, device, kind, is_image(&self->shared.layout.image)));
    KILN_TRY(self->link.vendor->enter(&self->link, &previous));
    kiln_status status = import_and_map(self, kind, handle);
    if (status != KILN_OK)
        unmap_and_destroy(self);
    self->link.vendor->leave(&self->link, previous);
    return status;
}

kiln_status kiln_memory_import(kiln_device *device, kiln_memory_kind kind, kiln_os_handle handle,
                               const kiln_memory_layout *layout, kiln_shared_memory **out) {
    KILN_REQUIRE(device && layout && out);
    *out = NULL;
    KILN_TRY(check_layout(layout));
    import *self = calloc(1, sizeof *self);
    if (!self)
        return KILN_NO_MEMORY();
    self->shared.layout = *layout;
    self->shared.layout.dedicated |= kind >= KILN_MEMORY_D3D12_RESOURCE;
    if (!layout->bytes)
        self->shared.layout.bytes = layout->allocation_bytes - layout->offset;
    kiln_status status = fill(self, device, kind, handle);
    if (status == KILN_OK) {
        *out = &self->shared;
    } else {
        kiln_link_close(&self->link);
        free(self);
    }
    return status;
}

void kiln_memory_release(kiln_shared_memory *memory) {
    import *self = (import *)memory;
    int previous;
    if (!self)
        return;
    /* A context that cannot be entered is gone, and has taken the import with it. */
    if (self->link.vendor->enter(&self->link, &previous) == KILN_OK) {
        unmap_and_destroy(self);
        self->link.vendor->leave(&self->link, previous);
    }
    kiln_link_close(&self->link);
    free(self);
}
