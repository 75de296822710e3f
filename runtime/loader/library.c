/* What generated headers call: an archive's pack is opened on first use, with no constructor.
 * kiln.h is also C++, so kiln_library's pointer is a plain one and is accessed with builtins. */
#include "pack.h"

static kiln_status open_embedded(kiln_library *library, kiln_pack **out) {
    if (!library->bytes)
        return KILN_FAIL(KILN_ERROR_NOT_FOUND, "the library is built without its archive and has "
                                               "no pack yet; call <name>_attach first");
    if (library->decoder)
        library->decoder(); /* if it fails, so will the decoding, with the reason */
    KILN_TRY(kiln_pack_create(library->bytes, library->size, NULL, out));
    kiln_pack *winner = NULL;
    if (!__atomic_compare_exchange_n(&library->pack, &winner, *out, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        kiln_pack_destroy(*out);
        *out = winner;
    }
    return KILN_OK;
}

kiln_status kiln_library_pack(kiln_library *library, kiln_pack **out) {
    KILN_REQUIRE(library && out);
    *out = __atomic_load_n(&library->pack, __ATOMIC_ACQUIRE);
    return *out ? KILN_OK : open_embedded(library, out);
}

static kiln_status check_interface(kiln_pack *pack, const char *name, const char *expected) {
    kiln_hex found = kiln_hash_hex(pack->view->interface);
    if (strcmp(found.text, expected) == 0)
        return KILN_OK;
    return KILN_FAIL(KILN_ERROR_MISMATCH,
                     "library '%s': the program was compiled for interface %s, but the pack '%s' "
                     "has %s; rebuild both from the same kernels",
                     name, expected, pack->view->name, found.text);
}

/* `linked` is the same object under the name that carries the header's fingerprint. Naming both is
 * what makes the linker report a mismatch with both fingerprints: see embed/archive/archive.c. */
kiln_status kiln_library_check(kiln_library *library, const kiln_library *linked, const char *name,
                               const char *interface_hex) {
    if (library != linked)
        return KILN_FAIL(
            KILN_ERROR_MISMATCH,
            "library '%s': two archives of that name are linked, and only one has interface %s",
            name, interface_hex);
    kiln_pack *pack;
    kiln_status status = kiln_library_pack(library, &pack);
    if (status != KILN_OK) {
        kiln_error_prepend("library '%s'", name);
        return status;
    }
    return check_interface(pack, name, interface_hex);
}

void kiln_library_unload(kiln_library *library) {
    kiln_pack *pack = __atomic_exchange_n(&library->pack, NULL, __ATOMIC_ACQ_REL);
    if (pack && pack->view->bytes == library->bytes)
        kiln_pack_destroy(pack);
}

kiln_status kiln_library_attach(kiln_library *library, kiln_pack *pack, const char *name,
                                const char *interface_hex) {
    KILN_REQUIRE(pack);
    KILN_TRY(check_interface(pack, name, interface_hex));
    if (__atomic_load_n(&library->pack, __ATOMIC_ACQUIRE) != pack) {
        kiln_library_unload(library);
        __atomic_store_n(&library->pack, pack, __ATOMIC_RELEASE);
    }
    return KILN_OK;
}

static kiln_status pack_with_kernel(kiln_library *library, uint32_t index, kiln_pack **out) {
    KILN_TRY(kiln_library_pack(library, out));
    if (index < kiln_view_count((*out)->view, KILN_TABLE_KERNELS))
        return KILN_OK;
    return KILN_FAIL(KILN_ERROR_MISMATCH, "library '%s' has no kernel number %u",
                     (*out)->view->name, index);
}

kiln_status kiln_library_launch(kiln_device *device, kiln_library *library,
                                const kiln_launch_config *config, void **args, uint32_t index) {
    kiln_pack *pack;
    KILN_TRY(pack_with_kernel(library, index, &pack));
    return kiln_pack_launch(device, pack, config, args, index);
}

kiln_status kiln_library_argument(kiln_library *library, uint32_t index, uint32_t position,
                                  kiln_arg arg, void **out) {
    kiln_pack *pack;
    KILN_TRY(pack_with_kernel(library, index, &pack));
    KILN_TRY(kiln_pack_ready(pack));
    const kiln_symbol_record *kernel = kiln_view_record(pack->view, KILN_TABLE_KERNELS, index);
    KILN_REQUIRE(arg.data && position < kernel->params.count);
    const kiln_param_record *param =
        kiln_view_record(pack->view, KILN_TABLE_PARAMS, kernel->params.first + position);
    if (arg.size != param->size)
        return KILN_FAIL(
            KILN_ERROR_ARGUMENT,
            "library '%s', kernel '%.300s': argument %u has %zu bytes, but the kernel takes %u",
            pack->view->name, kiln_view_string(pack->view, kernel->name), position, arg.size,
            param->size);
    *out = (void *)arg.data;
    return KILN_OK;
}
