/* Packs back into a library, for the commands that split and merge them. */
#ifndef EMBED_JOIN_H
#define EMBED_JOIN_H

#include "parts.h"

/* Adds a checked pack, with its kernels under the names and numbers that they have there. All the
 * packs must have one interface. Images that are in files beside it are added only if the file is
 * there. Every image is decoded, and none is compressed. */
bool library_join_pack(library *lib, kiln_view *view, const char *origin);

/* After the last pack: orders everything as a build would have, and compresses it. */
bool library_finish_join(library *lib, target_groups groups, compression level);

/* The strongest compression that the joined packs had. */
compression library_joined_compression(const library *lib);

#endif
