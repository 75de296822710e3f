#include "command.h"

#include "export.h"
#include "join.h"

#include <stdio.h>

static const struct {
    kiln_vendor vendor;
    const char *extension, *accepted;
    bool (*write)(const module *, span *);
} containers[] = {
    {.vendor = KILN_VENDOR_CUDA,
     .extension = "fatbin",
     .accepted = " fatbin ",
     .write = export_fatbin},
    {.vendor = KILN_VENDOR_HIP,
     .extension = "hipfb",
     .accepted = " hipfb co hsaco ",
     .write = export_bundle},
};

typedef struct {
    const char *module, *path;
    span bytes;
} exported;

typedef VEC(exported) exports;

static bool names_one_file(const char *output) {
    for (size_t c = 0; c < COUNT_OF(containers); c++)
        if (span_in(str_span(path_extension(output)), containers[c].accepted))
            return true;
    return false;
}

static bool export_module(const module *from, const char *output, exports *out) {
    for (size_t c = 0; c < COUNT_OF(containers); c++) {
        exported next = {.module = from->name, .path = output};
        if (!names_one_file(output))
            next.path = str_format("%s/%s.%s", output, packs_file_name(from->name),
                                   containers[c].extension);
        module share = {0};
        EACH(i, from->images)
            if (from->images.at[i]->target.vendor == containers[c].vendor)
                PUSH(share.images, from->images.at[i]);
        if (!share.images.count ||
            !span_in(str_span(path_extension(next.path)), containers[c].accepted))
            continue;
        TRY(containers[c].write(&share, &next.bytes));
        PUSH(*out, next);
    }
    return true;
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0], *output = option_value(given, "--output");
    const char *wanted = option_value(given, "--module");
    kiln_view *view;
    library lib = {0};
    exports files = {0};
    TRY(packs_read_one(path, option_value(given, "--library"), &view));
    TRY(library_join_pack(&lib, view, path));
    packs_note_missing(view);
    EACH(m, lib.modules)
        if (!wanted || str_equal(wanted, lib.modules.at[m]->name))
            TRY(export_module(lib.modules.at[m], output, &files));
    if (!files.count)
        return FAIL("%s: it has no GPU image%s that can go in %s; `kiln inspect` lists its modules "
                    "and targets",
                    path, wanted ? str_format(" of a module '%s'", wanted) : "", output);
    if (files.count > 1 && names_one_file(output))
        return FAIL("%s: a loader takes one module from a file, and this has %zu ('%s', '%s'...); "
                    "choose one with --module, or give -o a folder",
                    path, files.count, files.at[0].module, files.at[1].module);
    EACH(i, files) {
        TRY(names_one_file(output) ? file_write(output, files.at[i].bytes)
                                   : packs_write_file(files.at[i].path, files.at[i].bytes));
        puts(files.at[i].path);
    }
    return true;
}

static const command_option export_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "OUT",
     .required = true,
     .help = "the folder, or the one file, to write"},
    {.name = "module", .value = "NAME", .help = "only this module"},
    {.name = "library", .value = "NAME", .help = "which pack, where FILE holds several"},
    {0},
};

const command export_command = {
    .name = "export",
    .usage = "FILE -o DIR | -o OUT.fatbin | -o OUT.hipfb",
    .summary = "Write fatbins and offload bundles, for the vendors' own tools and loaders",
    .description =
        "Each module gives DIR/<module>.fatbin with its NVIDIA images, and DIR/<module>.hipfb with "
        "its\n"
        "AMD ones. cuModuleLoad and hipModuleLoad take them. The images' bytes are unchanged.\n",
    .options = export_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
