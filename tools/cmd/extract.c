#include "command.h"

#include "image/image.h"

#include <stdlib.h>

/* A name from a pack must not lead out of the folder. */
static const char *safe_name(const char *name) {
    char *safe = str_format("%s", *name ? name : "_");
    for (char *c = safe; *c; c++)
        if (*c == '/' || *c == '\\' || *c == '.' || (unsigned char)*c < ' ')
            *c = '_';
    return safe;
}

static bool extract(const char *path, kiln_view *view, const char *folder, map *written) {
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *record = kiln_view_image(view, i);
        kiln_target target;
        kiln_target_parse(kiln_view_string(view, record->target), &target);
        const char *stem =
            safe_name(kiln_view_string(view, kiln_view_module(view, record->module)->name));
        const char *tail =
            str_format("%s.%s", kiln_target_name(&target).text, image_extension(&target));
        const char *name = str_format("%s.%s", stem, tail);
        while (map_tally(written, name) > 1) {
            stem = str_format("%s-%s", stem, safe_name(view->name));
            name = str_format("%s.%s", stem, tail);
        }
        void *bytes;
        TRY(packs_status(path, kiln_view_decode(view, i, &bytes)));
        const char *output = str_format("%s/%s", folder, name),
                   *temporary = file_temporary(output, "");
        /* By rename, so that a symbolic link of that name is replaced rather than followed. */
        bool ok =
            file_write(temporary, (span){bytes, record->size}) && file_rename(temporary, output);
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

// clang-format off
const command extract_command = {
    "extract", "FILE -o DIR",
    "Write every image to a file, byte for byte as it was packed",
    "The files are DIR/<module>.<target>.cubin, .hsaco, .ptx or, for host, .so. Where two packs\n"
    "have a module of one name, the later one's is <module>-<library>. A damaged pack gives none.\n",
    " --output=! ", 1, 1, run, false};
// clang-format on
