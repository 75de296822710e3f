/* Memory for the model's hash tables. */
#ifndef KILN_MODEL_LARGE_TABLE_H
#define KILN_MODEL_LARGE_TABLE_H

#include <stddef.h>

/* As calloc(). Free it with free(). */
void *kiln_allocate_table(size_t size);

#endif
