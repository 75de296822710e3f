/* Aligned columns and figures, for people to read. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "record.h"

typedef struct {
    const char *indent;
    const char *alignment; /* 'l' or 'r' for each column */
    records rows;
} text_table;

/* A row of one cell spans the table. */
void table_row(text_table *to, strings cells);
void table_write(buffer *out, const text_table *from);

/* With '?' for each control character, so that a name from a file cannot drive the terminal. */
const char *text_printable(const char *text);

/* "1,234,567" */
const char *text_number(uint64_t number);

/* The same, or "-" for KILN_NONE. */
const char *text_figure(uint32_t figure);

/* "95.2 MB" */
const char *text_size(uint64_t bytes);

/* "111.0 MB -> 48.1 MB (43%)" */
const char *text_size_change(uint64_t before, uint64_t after);

/* "1 module", "2,048 modules" */
const char *text_count(uint64_t count, const char *noun);

/* "12.5%" */
const char *text_percent(uint64_t part, uint64_t whole);

/* "12.4" for 12040. */
const char *text_version(uint32_t version);

#endif
