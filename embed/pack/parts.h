/* A part of a library has some of its images and all of its kernels, so the header that was
 * generated for the whole fits every part. */
#ifndef EMBED_PARTS_H
#define EMBED_PARTS_H

#include "library.h"

typedef struct {
    const char *name; /* NULL: each target that matches is a group of its own */
    strings patterns;
} target_group;

typedef VEC(target_group) target_groups;

/* groups.c. A word is PATTERN or NAME=PATTERN,PATTERN...; "all" matches every target. */
bool groups_parse(strings words, target_groups *out);

/* The name of the first group that takes the target, or NULL. */
const char *groups_find(target_groups groups, const kiln_target *target);

/* Fails for a pattern that matches none of the library's images. */
bool groups_check(target_groups groups, const library *lib);

/* Compresses so that no image is coded against one of another group. */
bool groups_compress(target_groups groups, module *of, compression level);

typedef struct {
    const char *name; /* "<library>.<group>.kiln" */
    pieces contents;
} part_file;

typedef VEC(part_file) part_files;

/* parts.c: one pack for each group that has images. These must come from groups_compress. */
bool library_write_parts(const library *lib, target_groups groups, part_files *out);

/* Leaves only the records of the groups' images in the library. Each names its part, within
 * `folder`, which is relative to wherever the library ends up. */
void library_move_beside(library *lib, target_groups groups, const char *folder);

/* join.c: adds a checked pack, with its kernels under the names and numbers that they have there.
 * All the packs must have one interface. Images that are in files beside it are added only if the
 * file is there. Every image is decoded, and none is compressed. */
bool library_join_pack(library *lib, kiln_view *view, const char *origin);

/* After the last pack: orders everything as a build would have, and compresses it. */
bool library_finish_join(library *lib, target_groups groups, compression level);

/* The compression that the joined packs had. */
compression library_joined_compression(const library *lib);

#endif
