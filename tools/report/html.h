/* What the parts of the HTML page share. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "report.h"

/* Safe in text and in a quoted attribute. */
const char *html_escape(const char *text);

/* The id of a kernel's rows. */
const char *html_anchor(size_t pack, const report *of, const report_symbol *kernel);

/* html_treemap.c: modules, their images and those images' kernels, by stored or decoded size. */
void html_treemap(buffer *out, size_t pack, const report *of, bool stored);

#endif
