/* A slow codec decodes a module's neighbours on the way to it. A view keeps those for a while, or a
 * program that loads every module would decode each block once for each of its members. */
#ifndef KILN_SPARES_H
#define KILN_SPARES_H

#include "view.h"

/* Takes over `bytes`, which is malloc'ed and checked. The oldest spares go when there are too many.
 */
void kiln_spares_keep(kiln_view *view, uint32_t member, uint8_t *bytes, size_t size);

/* Copies the member's bytes to `out` and forgets them. False if they are not there. */
bool kiln_spares_take(kiln_view *view, uint32_t member, void *out);

void kiln_spares_drop_all(kiln_view *view);

#endif
