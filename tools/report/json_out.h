/* Writes JSON. Each function adds the comma that is due; `key` is NULL inside an array. */
#ifndef REPORT_JSON_OUT_H
#define REPORT_JSON_OUT_H

#include "text.h"

/* `text` is JSON already: a number, "null", or the bracket that opens a list. */
void json_put(buffer *out, const char *key, const char *text);

/* The same on a new line. */
void json_put_line(buffer *out, unsigned depth, const char *key, const char *text);

/* NULL gives null. */
void json_put_string(buffer *out, const char *key, const char *text);
void json_put_strings(buffer *out, const char *key, strings list);
void json_put_number(buffer *out, const char *key, uint64_t number);

/* KILN_NONE gives null. */
void json_put_figure(buffer *out, const char *key, uint32_t figure);
void json_put_bool(buffer *out, const char *key, bool value);

#endif
