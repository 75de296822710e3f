#include "parts.h"

static const char *file_of(const library *lib, target_groups groups, const image *of) {
    const char *group = groups_find_image(groups, of);
    return group ? str_format("%s.%s.kiln", lib->name, group) : NULL;
}

/* Numbers the images that go in `file`, or all if that is NULL. The rest get KILN_NONE, which
 * makes the writer pass over their sites. */
static library select_images(const library *lib, strings files, const char *file) {
    library part = *lib;
    uint32_t seen = 0, index = 0;
    memset(&part.modules, 0, sizeof part.modules);
    EACH(m, lib->modules) {
        module *kept = NEW(module);
        *kept = (module){.name = lib->modules.at[m]->name, .note = lib->modules.at[m]->note};
        EACH(i, lib->modules.at[m]->images) {
            image *next = lib->modules.at[m]->images.at[i];
            bool wanted = !file || str_equal(files.at[seen++], file);
            next->index = wanted ? index++ : KILN_NONE;
            next->module = (uint32_t)part.modules.count;
            if (wanted)
                PUSH(kept->images, next);
        }
        if (kept->images.count || !file)
            PUSH(part.modules, kept);
    }
    return part;
}

bool library_write_parts(const library *lib, target_groups groups, part_files *out) {
    strings files = {0};
    map written = {0};
    EACH(m, lib->modules) {
        EACH(i, lib->modules.at[m]->images) {
            const char *file = file_of(lib, groups, lib->modules.at[m]->images.at[i]);
            PUSH(files, file ? file : "");
        }
    }
    EACH(i, files) {
        part_file file = {.name = files.at[i]};
        if (!*file.name || map_tally(&written, file.name) > 1)
            continue;
        library part = select_images(lib, files, file.name);
        TRY(library_write_pack(&part, &file.contents));
        PUSH(*out, file);
    }
    select_images(lib, files, NULL);
    return true;
}

void library_move_beside(library *lib, target_groups groups, const char *folder) {
    EACH(m, lib->modules) {
        EACH(i, lib->modules.at[m]->images) {
            image *next = lib->modules.at[m]->images.at[i];
            const char *file = file_of(lib, groups, next);
            if (!file)
                continue;
            next->file =
                str_format("%s%s%s", folder, *folder && !str_ends(folder, "/") ? "/" : "", file);
            next->block = NULL;
        }
    }
}
