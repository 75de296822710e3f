#include "triton.h"

#include "image.h"

#include <stdio.h>
#include <stdlib.h>

/* What Triton's JIT assumes of any pointer that happens to have it. */
enum { USUAL_ALIGNMENT = 16 };
enum { NEWEST_KNOWN_MAJOR = 3, NEWEST_KNOWN_MINOR = 6 };
enum { INFO_PARAM = 0x17, SPACE_SHIFT = 8, SPACE_MASK = 15 };

static void mark_cubin_pointers(const elf_file *file, const image_symbol *kernel, bool *pointers) {
    cursor in = cursor_at(elf_section_bytes(file, str_format(".nv.info.%s", kernel->symbol)), 0);
    for (cubin_attribute next; cubin_next_attribute(&in, &next);) {
        cursor value = cursor_at(next.value, 4);
        uint64_t ordinal = cursor_little(&value, 2);
        cursor_little(&value, 2);
        if (next.id == INFO_PARAM && ordinal < kernel->params.count)
            pointers[ordinal] = cursor_little(&value, 4) >> SPACE_SHIFT & SPACE_MASK;
    }
}

static bool mark_hsaco_pointers(const elf_file *file, const image_symbol *kernel, bool *pointers) {
    msgpack_value root, kernels;
    TRY(hsaco_read_metadata(file, &root, &kernels));
    msgpack_value args = msgpack_get(msgpack_next(&kernels.contents), ".args");
    for (size_t i = 0; i < args.number && i < kernel->params.count; i++)
        pointers[i] =
            span_is(msgpack_get(msgpack_next(&args.contents), ".value_kind").text, "global_buffer");
    return true;
}

static bool is_newer_than_known(const char *version) {
    char *dot;
    unsigned long major = strtoul(version, &dot, 10);
    if (major != NEWEST_KNOWN_MAJOR)
        return major > NEWEST_KNOWN_MAJOR;
    return *dot == '.' && strtoul(dot + 1, NULL, 10) > NEWEST_KNOWN_MINOR;
}

/* With no IR, the binary still tells pointers from the rest. Refusing an unaligned one that would
 * have worked is the lesser mistake. */
static bool guess_signature(const image *binary, const triton_metadata *about, signature *out) {
    const image_symbol *kernel = binary->kernels.at;
    bool *pointers = mem_alloc(kernel->params.count);
    elf_file file;
    if (is_newer_than_known(about->version))
        return FAIL("Triton %.20s is newer than kiln, so its hidden arguments cannot be told from "
                    "the kernel's own; put the kernel's .ttir beside it",
                    about->version);
    TRY(elf_parse(binary->bytes, &file));
    if (file.header.e_machine == EM_CUDA)
        mark_cubin_pointers(&file, kernel, pointers);
    else
        TRY(mark_hsaco_pointers(&file, kernel, pointers));
    for (size_t i = 0; i + strlen(about->hidden) < kernel->params.count; i++)
        PUSH(out->params, pointers[i] ? (field){"", triton_pointer(NULL), USUAL_ALIGNMENT}
                                      : (field){"", type_new(TYPE_UNTYPED, "", 0, NULL), 1});
    fprintf(stderr,
            "kiln: %s: there is no .ttir beside it, so pointers must be aligned to %d, and "
            "integers are not checked\n",
            binary->origin, USUAL_ALIGNMENT);
    return true;
}

static bool hide_arguments(image_symbol *kernel, const signature *declared, launch_traits *traits) {
    size_t own = declared->params.count, known = strlen(traits->hidden);
    /* Triton 3.4 passed AMD kernels a global scratch pointer of which its JSON says nothing. */
    if (!known && kernel->params.count == own + 1)
        traits->hidden = "s";
    bool fits = kernel->params.count == own + strlen(traits->hidden);
    for (size_t i = own; fits && i < kernel->params.count; i++)
        fits = kernel->params.at[i].size == sizeof(uint64_t);
    if (!fits)
        return FAIL("the binary takes %zu arguments, but the kernel has %zu and kiln knows of %zu "
                    "hidden pointers; check that the files are from one compilation, or upgrade "
                    "kiln for this Triton",
                    kernel->params.count, own, known);
    kernel->params.count = own;
    return true;
}

static bool describe(const triton_kernel *from, const triton_metadata *about, image *binary,
                     signature *declared) {
    image_symbol *kernel = binary->kernels.at;
    if (binary->kernels.count != 1 || !str_equal(kernel->symbol, about->name) || binary->target.ptx)
        return FAIL("it describes the kernel '%.200s', and the binary beside it is not that "
                    "kernel's; copy both from one compilation",
                    about->name);
    TRY(from->ir.size ? triton_read_signature("its IR", from->ir, declared)
                      : guess_signature(binary, about, declared));
    launch_traits *traits = NEW(launch_traits);
    *traits = (launch_traits){.record = about->traits, .hidden = about->hidden, .plan = ""};
    TRY(hide_arguments(kernel, declared, traits));
    EACH(i, declared->params) {
        field *param = &declared->params.at[i];
        if (param->offset > 1)
            PUSH(traits->rules, (kiln_rule_record){(uint32_t)i, (uint32_t)param->offset});
        if (param->type->size != kernel->params.at[i].size)
            param->type = type_new(TYPE_UNTYPED, "", 0, NULL);
        param->offset = 0;
    }
    declared->key = name_of_symbol(kernel->symbol).signature;
    kernel->traits = traits;
    return true;
}

bool triton_read(const triton_kernel *from, module *out, const char **out_hash) {
    triton_metadata about;
    image *binary = NEW(image);
    signature *declared = NEW(signature);
    TRY(triton_read_metadata(from->json, &about) || FAIL_IN(from->origin));
    TRY(image_parse(from->origin, from->binary, binary));
    TRY(describe(from, &about, binary, declared) || FAIL_IN(from->origin));
    *out = (module){.source = from->origin, .part = "", .prebuilt = true};
    PUSH(out->images, binary);
    PUSH(out->types, declared);
    *out_hash = about.hash;
    return true;
}
