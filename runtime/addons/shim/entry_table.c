/* What the shim knows of each entry point. */
#include "shim.h"

const kiln_shim_entry_info kiln_shim_entries[KILN_ENTRY_COUNT] = {
#define ROW(vendor_, name_, ...) \
    [KILN_ENTRY_##name_] = {.vendor = &kiln_shim_##vendor_, .name = #name_, __VA_ARGS__},
#define KILN_LAUNCH(vendor, name, form_, argument_) \
    ROW(vendor, name, .form = KILN_FORM_##form_, .argument = (argument_))
#define KILN_RECORD(vendor, name, arguments, role_) ROW(vendor, name, .role = KILN_ROLE_##role_)
#define QUERY(vendor, name) ROW(vendor, name, .form = KILN_FORM_NONE)
#define KILN_HANDLE(vendor, name, action) QUERY(vendor, name)
#include "entries.def"
    KILN_SHIM_QUERIES(QUERY)};
