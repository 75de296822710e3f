#include "check.h"

#include "contract.h"
#include "wrappers.h"

static bool check_record(const binary *file, uint64_t wrapper_address, const kiln_view *pack,
                         bool *reached) {
    kiln_fatbin_wrapper wrapper;
    kiln_shrunk_record record;
    cursor in = cursor_at(binary_bytes_at(file, wrapper_address), 0);
    cursor_copy(&in, &wrapper, sizeof wrapper);
    uint64_t address =
        wrapper_address + (uint64_t)((int64_t)wrapper.version_or_distance * KILN_SHRUNK_ALIGN);
    in = cursor_at(binary_bytes_at(file, address), 0);
    cursor_copy(&in, &record, sizeof record);
    if (in.overrun || record.version != KILN_SHRUNK_VERSION || record.pack_size != pack->size ||
        binary_bytes_at(file, address + (uint64_t)record.pack).data != pack->bytes ||
        record.module >= kiln_view_count(pack, KILN_TABLE_MODULES))
        return FAIL("the record that leads from a module to its pack is damaged; shrink the "
                    "original again");
    reached[record.module] = true;
    return true;
}

bool shrink_check_records(span bytes, const kiln_view *pack) {
    binary file;
    device_code code;
    TRY(binary_parse(bytes, &file));
    TRY(wrappers_find(&file, &code));
    uint32_t modules = kiln_view_count(pack, KILN_TABLE_MODULES);
    bool *reached = mem_alloc(modules * sizeof *reached);
    EACH(i, code.shrunk)
        TRY(check_record(&file, code.shrunk.at[i], pack, reached));
    for (uint32_t i = 0; i < modules; i++)
        if (!reached[i])
            return FAIL("no record leads to module %s of its pack; shrink the original again",
                        kiln_view_string(pack, kiln_view_module(pack, i)->name));
    return true;
}
