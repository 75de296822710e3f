/* What a symbol is called in the source. */
#ifndef SUPPORT_NAMES_H
#define SUPPORT_NAMES_H

#include "text.h"

/* The longest symbol that a pack takes, and the longest name that is spelled out. */
enum { NAME_MOST_BYTES = 65535 };

/* The same for every target and vendor, though the symbol itself may not be. */
typedef struct {
    const char *signature;  /* "ns::scale<float, 4>(float*, int)" */
    const char *source;     /* "ns::scale<float, 4>" */
    const char *base;       /* "ns::scale" */
    const char *parameters; /* "(float*, int)", or "" for extern "C" and variables */
} symbol_name;

symbol_name name_of_symbol(const char *symbol);

/* Drops the namespaces that differ by target or folder, and spells HIP's types as CUDA does. */
char *name_portable(const char *demangled);

/* A signature less what vendors spell differently though the kernel is the same. For matching only:
 * it may also be the same for two kernels of one image. */
char *name_across_vendors(const char *signature);

/* A template instance's parameters as its template declares them, with `names` for the template's
 * own parameters: "(T*, int)". NULL if the symbol does not tell. */
const char *name_generic_parameters(const char *symbol, strings names);

/* Splits "<a, b<c, d>>" or "(a, b)" at its own commas. */
strings name_split_list(const char *list);

/* Whether a glob matches the symbol or any of its source names. */
bool name_matches(const char *glob, const char *symbol, const symbol_name *name);

/* A readable C identifier, or its tail: "ns::scale<float*, -1>" gives "ns_scale_float_ptr_m1". */
char *name_identifier(const char *text);

/* For CUDA's vector types ("float4"): the element's C type, and the lane count. Else NULL. */
const char *name_vector_element(const char *name, unsigned *out_lanes);

#endif
