/* Between a library in memory and a pack. */
#ifndef EMBED_PACK_FILE_H
#define EMBED_PACK_FILE_H

#include "library.h"

/* pack_write.c. Every image has its block, or is beside the pack. The pieces point into the blocks.
 */
bool library_write_pack(const library *lib, pieces *out);

/* pack_read.c: adds a checked pack's modules. Their images are decoded when they are read, so the
 * view must outlive the library. */
void library_add_pack(library *lib, kiln_view *view, const char *origin);
const launch_traits *pack_traits(kiln_view *view, uint32_t site_index); /* or NULL */
tuned_choice pack_tuned_choice(kiln_view *view, const kiln_tuned_record *row);

/* Links every decoder into the command. */
void pack_enable_decoders(void);

/* Opens a view and checks its index. The view lasts as long as the command's memory does. */
kiln_status pack_open_view(const void *bytes, uint64_t size, kiln_view **out);

#endif
