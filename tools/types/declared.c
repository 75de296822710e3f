#include "declared.h"

#include "names.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *address_key(uint64_t address) {
    return str_format("%" PRIx64 " ", address);
}

void type_reader_index(type_reader *reader) {
    EACH(i, reader->debug.entries) {
        const die *entry = reader->debug.entries.at[i];
        if (entry->tag != TAG_FUNCTION || entry->declaration)
            continue;
        map_put(&reader->functions, entry->linkage_name, entry);
        map_put(&reader->functions, address_key(entry->address), entry);
    }
}

const die *type_reader_function(const type_reader *reader, const elf_file *file,
                                const elf_symbol *symbol) {
    /* g++ gives a static function no linkage name, so objects go by address. */
    return map_get(&reader->functions,
                   file ? address_key(dwarf_address(file, symbol)) : symbol->name);
}

static void add_params(type_reader *reader, const die *parent, signature *out) {
    for (const die *child = parent->child; child; child = child->sibling) {
        if (child->tag == TAG_PARAMETER_PACK)
            add_params(reader, child, out);
        if (child->tag == TAG_PARAMETER)
            PUSH(out->params, (field){.name = child->name,
                                      .type = type_unqualified(type_of_die(reader, child->type))});
    }
}

/* In relocatable code, nvcc calls a static kernel __nv_static_<length>_<the file's id>_<symbol>.
 * The image has the symbol alone. */
static symbol_name name_of_kernel(const char *symbol) {
    static const char marker[] = "__nv_static_";
    char *id = NULL;
    size_t length = str_starts(symbol, marker) ? strtoul(symbol + strlen(marker), &id, 10) : 0;
    bool prefixed = length && length < strlen(id) - (*id != 0) && id[length + 1] == '_';
    return name_of_symbol(prefixed ? id + length + 2 : symbol);
}

/* The attribute may be on the function's abstract origin, or on that one's declaration. */
static bool is_external(const type_reader *reader, const die *function) {
    for (int step = 0; function && step < 3; step++) {
        if (function->external)
            return true;
        function = dwarf_at(&reader->debug, function->origin);
    }
    return false;
}

signature *signature_of_function(type_reader *reader, const die *function, const char *symbol) {
    /* A function that was also inlined describes its parameters in its abstract origin. */
    const die *origin = dwarf_at(&reader->debug, function->origin);
    signature *out = NEW(signature);
    symbol_name name = name_of_kernel(symbol);
    out->key = name.signature;
    out->from_source = true;
    out->internal = !is_external(reader, function);
    add_params(reader, origin && !origin->declaration ? origin : function, out);
    EACH(i, out->params)
        if (out->params.at[i].type->size == 0)
            out->params.at[i].type = type_new(TYPE_UNTYPED, "", 0, NULL);
    type_spell_in_cxx(reader, out, name.parameters);
    return out;
}

static type *type_of_ir(ir_param param) {
    if (param.class == IR_POINTER)
        return type_new(TYPE_POINTER, "", 8,
                        type_new(TYPE_CONST, "", 0, type_new(TYPE_VOID, "", 0, NULL)));
    if (param.class == IR_FLOAT && (param.size == 4 || param.size == 8))
        return type_new(TYPE_SCALAR, param.size == 4 ? "float" : "double", param.size, NULL);
    if ((param.class == IR_SIGNED || param.class == IR_UNSIGNED) && param.size <= 8)
        return type_new(
            TYPE_SCALAR,
            str_format("%sint%u_t", param.class == IR_SIGNED ? "" : "u", param.size * 8),
            param.size, NULL);
    return type_new(TYPE_UNTYPED, "", 0, NULL);
}

static signature *signature_of_kernel(const ir_symbol *kernel, type_reader *reader,
                                      const die *function) {
    signature *out =
        function ? signature_of_function(reader, function, kernel->name) : NEW(signature);
    if (out->params.count != kernel->params.count || !function) {
        *out = (signature){.key = name_of_kernel(kernel->name).signature};
        /* Compiled source has real types, so the IR's bare widths would be a guess at them. */
        EACH(i, kernel->params)
            PUSH(out->params,
                 (field){.name = "",
                         .type = type_of_ir(reader ? (ir_param){0} : kernel->params.at[i])});
    }
    EACH(i, kernel->params) {
        type *of = out->params.at[i].type;
        if (type_is_named(of) && kernel->params.at[i].align &&
            of->size % kernel->params.at[i].align == 0) {
            of->align = kernel->params.at[i].align;
            of->exact = true;
        }
    }
    return out;
}

void signatures_of_ir(const ir_module *ir, type_reader *reader, const elf_file *file,
                      signatures *out) {
    map symbols = {0};
    for (size_t i = 0; file && i < file->symbols.count; i++)
        map_put(&symbols, file->symbols.at[i].name, &file->symbols.at[i]);
    EACH(i, ir->symbols) {
        const ir_symbol *kernel = &ir->symbols.at[i];
        if (kernel->kind != IR_KERNEL || !kernel->defined)
            continue;
        elf_symbol named = {.name = kernel->name};
        const elf_symbol *symbol = file ? map_get(&symbols, kernel->name) : &named;
        signature *made = signature_of_kernel(
            kernel, reader, reader && symbol ? type_reader_function(reader, file, symbol) : NULL);
        if (ir->language == LANGUAGE_PTX) /* nvcc's DWARF calls every kernel external */
            made->internal = !kernel->linkage.size;
        PUSH(*out, made);
    }
}
