/* Turns PTX into tokens. kiln_ptx_from_tokens() is the inverse, and its header has the idea and an
 * example. Any thread may call this. */
#ifndef EMBED_PTX_TOKENISE_H
#define EMBED_PTX_TOKENISE_H

#include "layout/ptx_tokens.h"

/* Appends to each stream; the caller frees them. False if the text has a marker byte (a control
 * character from 0x10 to 0x1b), or there is no memory. */
bool ptx_tokenise(const uint8_t *text, size_t size, kiln_byte_array streams[KILN_PTX_STREAMS]);

#endif
