/* What interop asks of a compute vendor. Each import, probe or match makes a link, which holds
 * its context and its handles. */
#ifndef KILN_VENDOR_H
#define KILN_VENDOR_H

#include "driver.h"
#include "kiln_interop.h"
#include "vendor_api.h"

typedef struct kiln_interop_vendor kiln_interop_vendor;

typedef struct {
    const kiln_interop_vendor *vendor;
    kiln_device *device;
    void *context;
    bool holds_primary;

    /* What an import keeps until its release. */
    int fd;
    void *owner;
    void (*release_owner)(void *);
} kiln_link;

typedef struct {
    kiln_adapter_id id;
    bool has_location;
    uint32_t location[4]; /* PCI domain, bus, device and function */
} kiln_identity;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define KILN_CALL_FIELD(field, cuda, hip, parameters) int(*field) parameters;

/* Either vendor's functions, under the names that vendor_api.h gives to each pair. */
typedef struct {
    KILN_MEMORY_CALLS(KILN_CALL_FIELD)
    KILN_IMAGE_CALLS(KILN_CALL_FIELD)
    KILN_SEMAPHORE_CALLS(KILN_CALL_FIELD)
} kiln_interop_calls;

#define KILN_CALL_IMPORT(field, symbol) \
    {.name = #symbol, .offset = offsetof(kiln_interop_calls, field), .required = true},

struct kiln_interop_vendor {
    const kiln_driver *driver;
    const kiln_import *memory_calls, *image_calls, *semaphore_calls;
    bool takes_fd; /* a successful import closes the descriptor */
    const char *(*error_name)(int result);
    /* Fills what the driver can tell. Fails if it has no call for an id that `wanted` has. */
    kiln_status (*identify)(kiln_link *, const kiln_adapter_id *wanted, kiln_identity *out);
    kiln_status (*check_semaphore)(kiln_link *, kiln_semaphore_kind);
    void (*describe_image)(const kiln_memory_layout *, kiln_external_mipmap *out);
    /* Make the import's context current, choosing it at the first call, and put back the caller's.
     */
    kiln_status (*enter)(kiln_link *, int *out_previous);
    void (*leave)(const kiln_link *, int previous);
};

extern const kiln_interop_vendor kiln_interop_cuda, kiln_interop_hip;

/* Holds nothing until the link is entered or given a handle. */
kiln_status kiln_link_open(kiln_device *device, kiln_link *out);
void kiln_link_close(kiln_link *link);

/* kiln_dynlib_bind, which fails with KILN_ERROR_NO_ENTRY_POINT. */
kiln_status kiln_link_bind(const kiln_link *link, const kiln_import *imports, void *functions);

/* Turns the vendor's result into a status. */
kiln_status kiln_link_check(const kiln_link *link, int result, const char *doing);

/* Fails unless this system's handles are descriptors, or are not, as `is_fd` says. */
kiln_status kiln_link_check_system(bool is_fd);

/* The driver gets a descriptor of its own. Call kiln_link_imported once it has accepted it. */
kiln_status kiln_link_lend(kiln_link *link, kiln_os_handle handle, kiln_external_handle *out);
void kiln_link_imported(kiln_link *link);

kiln_link *kiln_memory_link(kiln_shared_memory *memory);
kiln_link *kiln_semaphore_link(kiln_semaphore *semaphore);

#endif
