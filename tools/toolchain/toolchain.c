/* The table of vendors. A new vendor is a folder beside this file, and a line here. */
#include "toolchain.h"

const toolchain *const toolchains[KILN_VENDOR_COUNT] = {
    [KILN_VENDOR_CUDA] = &cuda_toolchain,
    [KILN_VENDOR_HIP] = &hip_toolchain,
    [KILN_VENDOR_HOST] = &host_toolchain,
    [KILN_VENDOR_METAL] = &metal_toolchain,
};

const toolchain *toolchain_of(kiln_vendor vendor) {
    return toolchains[vendor];
}

const toolchain *toolchain_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(toolchains); i++)
        if (str_equal(kiln_vendor_name(toolchains[i]->vendor), name))
            return toolchains[i];
    return NULL;
}

bool toolchain_reads_ir(kiln_vendor vendor) {
    return toolchains[vendor]->import != NULL;
}

bool toolchain_is_ir_source(const char *path) {
    span extension = str_span(path_extension(path));
    for (size_t i = 0; i < COUNT_OF(toolchains); i++)
        if (span_in(extension, toolchains[i]->ir_sources))
            return true;
    return false;
}
