/* Sorts a library's sources into groups that share their settings, and so their recipes and their
 * folder: the ordinary sources, each source that has a setting of its own, and the relocatable
 * ones.
 */
#ifndef PLAN_SOURCE_GROUPS_H
#define PLAN_SOURCE_GROUPS_H

#include "group_settings.h"
#include "variables.h"
#include "variants.h"

typedef enum {
    SOURCE_UNKNOWN,
    SOURCE_COMPILED, /* some vendor's front end takes it */
    SOURCE_IR,
    SOURCE_TRITON,
    SOURCE_FINISHED /* an image, or a file or folder that holds some */
} source_kind;

source_kind source_kind_of(const char *path);

/* The extensions of the files that only a person or a generator makes, as " cu hip ". */
const char *source_extensions(void);

typedef struct {
    strings sources;
    bool relocatable;
    strings words; /* for `kiln configure` */
    settings parsed;
    build_variants variants;
} source_group;

typedef struct {
    const char *library, *folder;
    VEC(source_group *) groups; /* the ordinary sources' comes first, even if it has none */
    source_group *linking;      /* the one whose recipes link, or NULL */
    strings relocatable, device_libraries, tuning_files;
    strings warnings;
} sorted_sources;

/* `folder` is the library's own, below the build folder. */
bool sources_sort(const make_variables *all, const char *library, const char *folder,
                  sorted_sources *out);

/* Where a source's files go below a folder, even if its path leads out of the project. */
const char *source_place(const char *source);

#endif
