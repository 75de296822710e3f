#include "image.h"

#include "host/kiln_host_abi.h"
#include "ir.h"
#include "metallib.h"
#include "scratch_note.h"

#include <stdlib.h>

enum { MACHINE_CUDA = 190, MACHINE_AMDGPU = 224 };

bool image_machine_is_gpu(uint64_t machine) {
    return machine == MACHINE_CUDA || machine == MACHINE_AMDGPU;
}

bool image_is_llvm(span bytes) {
    static const char *const starts[] = {
        "BC\xc0\xde", ";", "source_filename", "target ",   "define ", "declare ", "@",
        "%",          "$", "attributes ",     "module asm"};
    size_t at = span_starts(bytes, "\xef\xbb\xbf") ? 3 : 0;
    while (at < bytes.size && bytes.data[at] && strchr(" \t\r\n", bytes.data[at]))
        at++;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts((span){bytes.data + at, bytes.size - at}, starts[i]))
            return true;
    return false;
}

const char *image_extension(const kiln_target *target) {
    static const char *const extensions[KILN_VENDOR_COUNT] = {[KILN_VENDOR_CUDA] = "cubin",
                                                              [KILN_VENDOR_HIP] = "hsaco",
                                                              [KILN_VENDOR_HOST] = "so",
                                                              [KILN_VENDOR_METAL] = "metallib"};
    return target->ptx ? "ptx" : extensions[target->vendor];
}

uint32_t image_ptx_driver(unsigned isa) {
    unsigned major = isa / 10 + 4, minor = isa % 10;
    return major * 1000 + (major == 12 && minor >= 6 ? minor + 1 : minor) * 10;
}

static void note_stamp(image *out, span stamp) {
    if (stamp.size == sizeof out->record.fingerprint) {
        memcpy(&out->record.fingerprint, stamp.data, stamp.size);
        out->record.flags |= KILN_IMAGE_STAMPED;
    }
}

static span ptx_initializer(span statement) {
    buffer bytes = {0};
    const char *at = memchr(statement.data, '{', statement.size);
    for (char *end; at && (*at == '{' || *at == ','); at = end)
        buf_char(&bytes, (char)strtoul(at + 1, &end, 0));
    return buf_span(&bytes);
}

static int by_symbol(const void *left, const void *right) {
    return strcmp(((const image_symbol *)left)->symbol, ((const image_symbol *)right)->symbol);
}

static void sort_symbols(image *of) {
    SORT(of->kernels, by_symbol);
    SORT(of->globals, by_symbol);
}

static bool ptx_read(const ir_module *ptx, image *out) {
    if (!ptx->target || !ptx->version || !kiln_target_parse(ptx->target, &out->target))
        return FAIL("%s: it lacks a valid .version or .target directive", out->origin);
    out->target.ptx = true;
    out->record.format = (uint16_t)ptx->version;
    out->record.min_driver = image_ptx_driver(ptx->version);
    EACH(i, ptx->symbols) {
        const ir_symbol *symbol = &ptx->symbols.at[i];
        if (symbol->defined && symbol->kind == IR_KERNEL) {
            image_symbol kernel = {.symbol = symbol->name};
            EACH(p, symbol->params)
                image_add_param(&kernel, symbol->params.at[p].size, symbol->params.at[p].align);
            PUSH(out->kernels, kernel);
        } else if (symbol->defined && symbol->kind == IR_VARIABLE && !symbol->shared_memory) {
            image_add_global(out, symbol->name);
            if (str_equal(symbol->name, KILN_STAMP_SYMBOL))
                note_stamp(out, ptx_initializer(symbol->statement));
        }
    }
    sort_symbols(out);
    EACH(i, ptx->symbols) {
        const ir_symbol *symbol = &ptx->symbols.at[i];
        if (str_starts(symbol->name, SCRATCH_NOTE_PREFIX) &&
            !scratch_read_note(out, symbol->name, ptx_initializer(symbol->statement), true))
            return FAIL_IN(out->origin);
    }
    return true;
}

bool host_image_read(const elf_file *file, image *out) {
    out->target.vendor = KILN_VENDOR_HOST;
    EACH(i, file->symbols) {
        const elf_symbol *symbol = &file->symbols.at[i];
        if (str_starts(symbol->name, KILN_HOST_GLOBAL_PREFIX))
            image_add_global(out, symbol->name + strlen(KILN_HOST_GLOBAL_PREFIX));
        if (!str_starts(symbol->name, KILN_HOST_PARAMS_PREFIX))
            continue;
        image_symbol kernel = {.symbol = symbol->name + strlen(KILN_HOST_PARAMS_PREFIX)};
        cursor in = cursor_at(elf_symbol_bytes(file, symbol), 0);
        for (uint64_t count = cursor_little(&in, 4); count && !in.overrun; count--) {
            uint32_t size = (uint32_t)cursor_little(&in, 4);
            image_add_param(&kernel, size, (uint32_t)cursor_little(&in, 4));
        }
        if (in.overrun)
            return FAIL("the parameter table of '%s' is damaged", kernel.symbol);
        PUSH(out->kernels, kernel);
    }
    return true;
}

/* cuBLAS ships cubins that are marked relocatable, but whose only undefined symbols are untyped
 * ones for dynamic shared memory. */
static bool needs_linking(const elf_file *file) {
    bool open = file->header.e_machine != MACHINE_CUDA;
    EACH(i, file->symbols)
        open = open || (file->symbols.at[i].entry.st_shndx == SHN_UNDEF &&
                        ELF64_ST_TYPE(file->symbols.at[i].entry.st_info) != STT_NOTYPE);
    return file->header.e_type == ET_REL && open;
}

static bool elf_read(image *out) {
    elf_file file;
    TRY(elf_parse(out->bytes, &file));
    EACH(i, file.symbols)
        if (str_equal(file.symbols.at[i].name, KILN_STAMP_SYMBOL))
            note_stamp(out, elf_symbol_bytes(&file, &file.symbols.at[i]));
    bool gpu = image_machine_is_gpu(file.header.e_machine);
    if (gpu && needs_linking(&file))
        return FAIL("it is relocatable device code, which no driver loads; link it first (nvlink, "
                    "ld.lld -shared), or build it without -rdc");
    if (!gpu && !(out->record.flags & KILN_IMAGE_STAMPED))
        return FAIL(
            "it is an ELF file for a CPU, with no CUDA or HIP device code in it; check that it "
            "is the file that was meant, or use `kiln extract` if kiln built it");
    if (!gpu)
        TRY(host_image_read(&file, out));
    else if (file.header.e_machine == MACHINE_CUDA)
        TRY(cubin_read(&file, out));
    else
        TRY(hsaco_read(&file, out));
    sort_symbols(out);
    /* A host image's table lists the declared parameters only. */
    EACH(i, file.symbols)
        TRY(scratch_read_note(out, file.symbols.at[i].name,
                              elf_symbol_bytes(&file, &file.symbols.at[i]), gpu));
    return true;
}

static bool read_contents(image *out) {
    span bytes = out->bytes;
    if (span_starts(bytes, ELFMAG)) {
        if (!elf_read(out))
            return FAIL_IN(out->origin);
        return true;
    }
    if (metallib_starts(bytes))
        return metallib_read(out);
    TRY(file_refuse_lfs_pointer(out->origin, bytes));
    if (image_is_llvm(bytes))
        return FAIL("%s: this is LLVM IR, which needs assembling; list it in <name>.sources as a "
                    ".ll or .bc file, or run `kiln pack` on it",
                    out->origin);
    lexer start = lex_open(LANGUAGE_PTX, out->origin, bytes);
    if (*start.current.text.data != '.')
        return FAIL("%s: not a cubin, an AMD code object, PTX, LLVM IR or a file that holds them; "
                    "sources go in <name>.sources, where the Make rules build them",
                    out->origin);
    ir_module ptx;
    TRY(ir_parse(out->origin, bytes, &ptx));
    return ptx_read(&ptx, out);
}

bool image_parse(const char *origin, span bytes, image *out) {
    if (bytes.size > KILN_MAX_IMAGE_BYTES)
        return FAIL("%s: one image holds at most 2 GiB; split the module", origin);
    *out = (image){.origin = origin, .bytes = bytes};
    out->record.size = (uint32_t)bytes.size;
    out->record.fingerprint = out->record.content_hash = kiln_hash_bytes(bytes.data, bytes.size);
    return read_contents(out);
}
