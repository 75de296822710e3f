/* A Metal kernel's parameters, from the metadata of its AIR, which is LLVM bitcode. The command
 * makes launchers of them, and the driver binds arguments by them. */
#ifndef KILN_AIR_H
#define KILN_AIR_H

#include "bitstream.h"
#include "error.h"

#define KILN_AIR_MOST_PARAMS 256
#define KILN_AIR_MOST_VALUE_BYTES 4096 /* what setBytes takes */

/* A metadata node's number plus one; 0 is none, which every accessor takes. */
typedef uint64_t kiln_air_node;

typedef enum {
    KILN_AIR_POINTER, /* device T *, device T &, constant T * */
    KILN_AIR_VALUE,   /* constant T & */
    KILN_AIR_TEXTURE,
    KILN_AIR_SAMPLER,
    KILN_AIR_SHARED /* threadgroup T *, which is no argument of a launch */
} kiln_air_kind;

typedef struct {
    kiln_air_kind kind;
    uint32_t slot, size, align; /* the size and alignment are T's */
    bool read_only;
    kiln_air_node name, type_name, fields;
} kiln_air_param;

typedef struct {
    kiln_numbers nodes, contents; /* see air.c */
    uint32_t count;
    kiln_air_param params[KILN_AIR_MOST_PARAMS];
} kiln_air_kernel;

/* Reads a module that holds one kernel. KILN_ERROR_UNSUPPORTED means that kiln cannot bind one of
 * its parameters. Free the kernel whatever the result. */
kiln_status kiln_air_read(const void *bitcode, size_t size, kiln_air_kernel *out);
void kiln_air_free(kiln_air_kernel *kernel);

/* A list's members. */
uint64_t kiln_air_length(const kiln_air_kernel *kernel, kiln_air_node list);
kiln_air_node kiln_air_member(const kiln_air_kernel *kernel, kiln_air_node list, uint64_t index);

/* UINT32_MAX for what is no such number. */
uint32_t kiln_air_number(const kiln_air_kernel *kernel, kiln_air_node node);

typedef struct {
    char text[256]; /* cut short if need be; empty for what is no string */
} kiln_air_text;

kiln_air_text kiln_air_string(const kiln_air_kernel *kernel, kiln_air_node node);

#endif
