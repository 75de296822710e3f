#include "command.h"

#include "beside.h"
#include "image.h"

#include <stdlib.h>

static bool extract(const char *path, kiln_view *view, const char *folder, map *written) {
    packs_note_missing(view);
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        if (kiln_beside_missing(view, i))
            continue;
        const kiln_image_record *record = kiln_view_image(view, i);
        kiln_target target;
        kiln_target_parse(kiln_view_string(view, record->target), &target);
        const char *stem =
            packs_file_name(kiln_view_string(view, kiln_view_module(view, record->module)->name));
        const char *tail =
            str_format("%s.%s", kiln_target_name(&target).text, image_extension(&target));
        const char *name = str_format("%s.%s", stem, tail);
        while (map_tally(written, name) > 1) {
            stem = str_format("%s-%s", stem, packs_file_name(view->name));
            name = str_format("%s.%s", stem, tail);
        }
        void *bytes;
        TRY(packs_status(path, kiln_view_decode(view, i, &bytes)));
        bool ok = packs_write_file(str_format("%s/%s", folder, name), (span){bytes, record->size});
        free(bytes);
        TRY(ok);
    }
    return true;
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0];
    packs found = {0};
    map written = {0};
    TRY(packs_read(path, &found));
    EACH(i, found)
        TRY(packs_status(path, kiln_view_verify(found.at[i])));
    EACH(i, found)
        TRY(extract(path, found.at[i], option_value(given, "--output"), &written));
    return true;
}

static const command_option extract_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .required = true,
     .help = "the folder to write to"},
    {0},
};

const command extract_command = {
    .name = "extract",
    .usage = "FILE -o DIR",
    .summary = "Write every image to a file, byte for byte as it was packed",
    .description = "The files are DIR/<module>.<target>.cubin, .hsaco, .ptx or, for host, .so. "
                   "Where two packs\n"
                   "have a module of one name, the later one's is <module>-<library>. A damaged "
                   "pack gives none.\n",
    .options = extract_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
