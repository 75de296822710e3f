/* A part of a library has some of its images and all of its kernels, so the header that was
 * generated for the whole fits every part. */
#ifndef EMBED_PARTS_H
#define EMBED_PARTS_H

#include "levels.h"
#include "pack_file.h"

typedef struct {
    const char *name; /* NULL: each target that matches is a group of its own */
    strings patterns;
} target_group;

typedef VEC(target_group) target_groups;

/* groups.c. A word is PATTERN or NAME=PATTERN,PATTERN...; "all" matches every target. */
bool groups_parse(strings words, target_groups *out);

/* The name of the first group that takes the target, or NULL. */
const char *groups_find(target_groups groups, const kiln_target *target);

/* The same for an image. One with a foreign target is in no group. */
static inline const char *groups_find_image(target_groups groups, const image *of) {
    return of->foreign_target ? NULL : groups_find(groups, &of->target);
}

/* Fails for a pattern that matches none of the library's images. */
bool groups_check(target_groups groups, const library *lib);

typedef struct {
    const char *name; /* "<library>.<group>.kiln" */
    pieces contents;
} part_file;

typedef VEC(part_file) part_files;

/* parts.c: one pack for each group that has images. The library was compressed for
 * these groups. */
bool library_write_parts(const library *lib, target_groups groups, part_files *out);

/* Leaves only the records of the groups' images in the library. Each names its part, within
 * `folder`, which is relative to wherever the library ends up. */
void library_move_beside(library *lib, target_groups groups, const char *folder);

#endif
