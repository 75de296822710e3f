/* The build's own files: one record a line, fields separated by tabs, with C-like escapes. */
#ifndef SUPPORT_RECORD_H
#define SUPPORT_RECORD_H

#include "text.h"

typedef VEC(strings) records;

void record_write(buffer *out, const char *key, strings values);

/* Each record's first field is its key. */
records record_parse(span text);

/* The values of every record with this key, in order. */
strings record_values(records list, const char *key);

/* The first such value, or "". */
const char *record_value(records list, const char *key);

#endif
