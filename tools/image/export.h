/* Writes one module's images in the container that their vendor's tools and loader read. */
#ifndef IMAGE_EXPORT_H
#define IMAGE_EXPORT_H

#include "library.h"

bool export_fatbin(const module *from, span *out);
bool export_bundle(const module *from, span *out);

#endif
