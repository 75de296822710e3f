/* The static form. It lives in the one binary that it serves, where the linker's --wrap has named
 * the runtime's functions __real_*. They are weak: a binary has one vendor, of one version. */
#include "loaded.h"
#include "shim.h"

#define DECLARE(vendor, name, symbol) \
    extern void kiln_shim_real_##name(void) __asm__(symbol) __attribute__((weak));
#define DECLARE_QUERY(vendor, name) DECLARE(vendor, name, #name)
#define KILN_LAUNCH(vendor, name, ...) DECLARE(vendor, name, "__real_" #name)
#define KILN_RECORD KILN_LAUNCH
#define KILN_HANDLE KILN_LAUNCH
#include "entries.def"
KILN_SHIM_QUERIES(DECLARE_QUERY)

static const kiln_shim_code real[KILN_ENTRY_COUNT] = {
#define ROW(vendor, name) [KILN_ENTRY_##name] = kiln_shim_real_##name,
#define KILN_LAUNCH(vendor, name, ...) ROW(vendor, name)
#define KILN_RECORD KILN_LAUNCH
#define KILN_HANDLE KILN_LAUNCH
#include "entries.def"
    KILN_SHIM_QUERIES(ROW)};

void kiln_shim_find_link(const void *address, const kiln_shim_vendor *vendor, kiln_shim_link *out) {
    (void)address;
    *out = (kiln_shim_link){.begin = 0, .end = UINTPTR_MAX};
    for (size_t entry = 0; entry < KILN_ENTRY_COUNT; entry++)
        if (kiln_shim_entries[entry].vendor == vendor)
            out->real[entry] = real[entry];
    kiln_loaded own;
    if (vendor->static_lateness && kiln_loaded_find((uintptr_t)real, &own) &&
        kiln_loaded_holds(&own, (uintptr_t)real[vendor->register_fatbin]))
        out->lateness = vendor->static_lateness(real);
}
