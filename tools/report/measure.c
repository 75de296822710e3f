#include "measure.h"

#include "ir.h"

static void find_debug_info(const image *parsed, image_facts *out) {
    ir_module ptx;
    elf_file file;
    if (parsed->target.ptx && ir_parse(parsed->origin, parsed->bytes, &ptx)) {
        out->line_info = ptx.files.count > 0;
        EACH(i, ptx.sections)
            out->debug_bytes += ptx.sections.at[i].contents.size;
    } else if (elf_parse(parsed->bytes, &file)) {
        out->line_info = elf_section_bytes(&file, ".debug_line").size > 0;
        EACH(i, file.sections)
            if (strstr(file.sections.at[i].name, "debug_"))
                out->debug_bytes += file.sections.at[i].bytes.size;
    }
}

static image_symbols copy_symbols(image_symbols from) {
    image_symbols copies = {0};
    EACH(i, from) {
        image_symbol copy = {.symbol = span_str(str_span(from.at[i].symbol))};
        EACH(p, from.at[i].params)
            PUSH(copy.params, from.at[i].params.at[p]);
        PUSH(copies, copy);
    }
    return copies;
}

static void keep(const image *parsed, const map *figures, image_facts *out) {
    out->parsed = (image){.origin = parsed->origin,
                          .target = parsed->target,
                          .record = parsed->record,
                          .kernels = copy_symbols(parsed->kernels),
                          .globals = copy_symbols(parsed->globals)};
    EACH(i, out->parsed.kernels) {
        const char *symbol = out->parsed.kernels.at[i].symbol;
        usage *copy = NEW(usage);
        *copy = *(const usage *)map_get(figures, symbol);
        map_put(&out->figures, symbol, copy);
    }
}

/* Parsing takes several times the image's size, and a library may have gigabytes of images. */
bool measure_image(const char *origin, span bytes, image_facts *out) {
    image parsed;
    map figures = {0};
    *out = (image_facts){0};
    mem_scope *scope = mem_scope_begin();
    bool ok = image_parse(origin, bytes, &parsed) && usage_read(&parsed, &figures);
    if (ok)
        find_debug_info(&parsed, out);
    mem_scope_leave(scope);
    if (ok)
        keep(&parsed, &figures, out);
    mem_scope_end(scope);
    return ok;
}
