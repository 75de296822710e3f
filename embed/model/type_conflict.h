/* Whether two compilations of a kernel take the same bytes to mean the same things. */
#ifndef EMBED_TYPE_CONFLICT_H
#define EMBED_TYPE_CONFLICT_H

#include "type.h"

/* The first difference, such as "the offset of P::x", or NULL. Where one only declares a struct
 * that the other defines, both get the definition, so that the fingerprint covers it. */
const char *signature_conflict(const signature *a, const signature *b);

#endif
