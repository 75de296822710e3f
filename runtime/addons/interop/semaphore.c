/* Imports semaphores, fences and keyed mutexes, and queues their waits and signals. */
#include "vendor.h"

#include <limits.h>
#include <stdlib.h>

struct kiln_semaphore {
    kiln_link link;
    kiln_interop_calls calls;
    kiln_semaphore_kind kind;
    void *external;
};

kiln_link *kiln_semaphore_link(kiln_semaphore *semaphore) {
    return &semaphore->link;
}

static kiln_status prepare(kiln_semaphore *self, kiln_device *device, kiln_semaphore_kind kind) {
    KILN_TRY(kiln_link_open(device, &self->link));
    if (kind < KILN_SEMAPHORE_OPAQUE_FD || kind > KILN_SEMAPHORE_TIMELINE_NT ||
        (kind > KILN_SEMAPHORE_D3D11_FENCE && kind < KILN_SEMAPHORE_KEYED_MUTEX_NT))
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "%d is no kiln_semaphore_kind", (int)kind);
    self->kind = kind;
    KILN_TRY(kiln_link_check_system(kind == KILN_SEMAPHORE_OPAQUE_FD ||
                                    kind == KILN_SEMAPHORE_TIMELINE_FD));
    KILN_TRY(self->link.vendor->check_semaphore(&self->link, kind));
    return kiln_link_bind(&self->link, self->link.vendor->semaphore_calls, &self->calls);
}

kiln_status kiln_semaphore_probe(kiln_device *device, kiln_semaphore_kind kind) {
    KILN_REQUIRE(device);
    kiln_semaphore unused;
    return prepare(&unused, device, kind);
}

static kiln_status fill(kiln_semaphore *self, kiln_device *device, kiln_semaphore_kind kind,
                        kiln_os_handle handle) {
    kiln_link *link = &self->link;
    kiln_external_semaphore description = {.type = (int)kind};
    int previous;
    KILN_TRY(prepare(self, device, kind));
    KILN_TRY(kiln_link_lend(link, handle, &description.handle));
    KILN_TRY(link->vendor->enter(link, &previous));
    int result = self->calls.import_semaphore(&self->external, &description);
    link->vendor->leave(link, previous);
    return kiln_link_check(link, result, "importing the semaphore");
}

kiln_status kiln_semaphore_import(kiln_device *device, kiln_semaphore_kind kind,
                                  kiln_os_handle handle, kiln_semaphore **out) {
    KILN_REQUIRE(device && out);
    *out = NULL;
    kiln_semaphore *self = calloc(1, sizeof *self);
    if (!self)
        return KILN_NO_MEMORY();
    kiln_status status = fill(self, device, kind, handle);
    if (status == KILN_OK) {
        kiln_link_imported(&self->link);
        *out = self;
    } else {
        kiln_link_close(&self->link);
        free(self);
    }
    return status;
}

void kiln_semaphore_release(kiln_semaphore *semaphore) {
    int previous;
    if (!semaphore)
        return;
    kiln_link *link = &semaphore->link;
    if (link->vendor->enter(link, &previous) == KILN_OK) {
        semaphore->calls.destroy_semaphore(semaphore->external);
        link->vendor->leave(link, previous);
    }
    kiln_link_close(link);
    free(semaphore);
}

static kiln_status queue(kiln_semaphore *self, bool wait, uint64_t value, void *stream) {
    kiln_external_operation operation = {0};
    if (self->kind == KILN_SEMAPHORE_KEYED_MUTEX_NT ||
        self->kind == KILN_SEMAPHORE_KEYED_MUTEX_KMT) {
        operation.key = value;
        operation.timeout_ms = wait ? UINT_MAX : 0; /* INFINITE */
    } else if (self->kind >= KILN_SEMAPHORE_D3D12_FENCE) {
        operation.value = value;
    }
    kiln_link *link = &self->link;
    int previous;
    KILN_TRY(link->vendor->enter(link, &previous));
    int result =
        (wait ? self->calls.wait : self->calls.signal)(&self->external, &operation, 1, stream);
    link->vendor->leave(link, previous);
    return kiln_link_check(link, result,
                           wait ? "waiting for the semaphore" : "signalling the semaphore");
}

kiln_status kiln_semaphore_wait(kiln_semaphore *semaphore, uint64_t value, void *stream) {
    KILN_REQUIRE(semaphore);
    return queue(semaphore, true, value, stream);
}

kiln_status kiln_semaphore_signal(kiln_semaphore *semaphore, uint64_t value, void *stream) {
    KILN_REQUIRE(semaphore);
    return queue(semaphore, false, value, stream);
}
