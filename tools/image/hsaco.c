/* AMD code objects, versions 4 to 6, as LLVM's AMDGPU usage guide describes them. */
#include "image.h"
#include "msgpack.h"

enum { METADATA_NOTE = 32, ABI_TO_VERSION = 2, ROCM_FOR_V6 = 6030, ROCM_FOR_GENERIC = 6040 };
enum { ROCM_FOR_DYNAMIC_LDS_SIZE = 6010 };

bool hsaco_read_metadata(const elf_file *file, msgpack_value *root, msgpack_value *kernels) {
    cursor in = cursor_at(elf_note(file, "AMDGPU", METADATA_NOTE), 0);
    *root = msgpack_next(&in);
    *kernels = msgpack_get(*root, "amdhsa.kernels");
    if (kernels->kind != MSGPACK_ARRAY)
        return FAIL("its AMDGPU metadata note is missing or damaged");
    return true;
}

static void need_driver(image *of, uint32_t version) {
    if (version > of->record.min_driver)
        of->record.min_driver = version;
}

static bool read_kernel(msgpack_value entry, image *out) {
    msgpack_value args = msgpack_get(entry, ".args");
    image_symbol kernel = {.symbol = span_str(msgpack_get(entry, ".name").text)};
    if (!*kernel.symbol)
        return FAIL("a kernel in its metadata has no name");
    for (uint64_t i = 0; args.kind == MSGPACK_ARRAY && i < args.number; i++) {
        msgpack_value arg = msgpack_next(&args.contents);
        span kind = msgpack_get(arg, ".value_kind").text;
        /* An older runtime fails on a kind of argument that it does not know, and then crashes. */
        if (span_is(kind, "hidden_dynamic_lds_size"))
            need_driver(out, ROCM_FOR_DYNAMIC_LDS_SIZE);
        /* The runtime supplies the hidden ones. */
        if (!span_starts(kind, "hidden_"))
            PUSH(kernel.params, (kiln_param_record){(uint32_t)msgpack_get(arg, ".offset").number,
                                                    (uint32_t)msgpack_get(arg, ".size").number});
    }
    PUSH(out->kernels, kernel);
    return true;
}

bool hsaco_read(const elf_file *file, image *out) {
    unsigned version = file->header.e_ident[EI_ABIVERSION] + (unsigned)ABI_TO_VERSION;
    if (version < 4 || version > 6)
        return FAIL("it is a version %u code object, and kiln reads 4 to 6; rebuild it with "
                    "-mcode-object-version=5",
                    version);
    msgpack_value root, kernels;
    TRY(hsaco_read_metadata(file, &root, &kernels));
    const char *triple = span_str(msgpack_get(root, "amdhsa.target").text),
               *id = strstr(triple, "-gfx");
    if (!id || !kiln_target_parse(id + 1, &out->target))
        return FAIL("its metadata names the unknown target '%s'", triple);
    out->record.format = (uint16_t)version;
    if (version == 6)
        need_driver(out, ROCM_FOR_V6);
    if (strstr(id, "-generic"))
        need_driver(out, ROCM_FOR_GENERIC);
    for (uint64_t i = 0; i < kernels.number; i++)
        TRY(read_kernel(msgpack_next(&kernels.contents), out));
    /* HIP looks variables up among the dynamic symbols only. */
    EACH(i, file->symbols)
        if (elf_symbol_is(&file->symbols.at[i], STT_OBJECT) &&
            ELF64_ST_BIND(file->symbols.at[i].entry.st_info) != STB_LOCAL)
            image_add_global(out, file->symbols.at[i].name);
    return true;
}

bool hsaco_find_spills(const elf_file *file, const char **out) {
    msgpack_value root, kernels;
    TRY(hsaco_read_metadata(file, &root, &kernels));
    *out = NULL;
    for (uint64_t i = 0; !*out && i < kernels.number; i++) {
        msgpack_value kernel = msgpack_next(&kernels.contents);
        /* Scalar registers spill into vector registers, not memory. */
        if (msgpack_get(kernel, ".vgpr_spill_count").number)
            *out = span_str(msgpack_get(kernel, ".name").text);
    }
    return true;
}
