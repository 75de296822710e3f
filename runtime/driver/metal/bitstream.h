/* Reads LLVM's bitstream container, record by record. Any fault sets `failed`, which stays set. */
#ifndef KILN_BITSTREAM_H
#define KILN_BITSTREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A growing array; all zeros is empty. */
typedef struct {
    uint64_t *at;
    size_t count, capacity;
} kiln_numbers;

typedef struct {
    const uint8_t *bytes;
    uint64_t bit, end;
    bool failed;
    kiln_numbers shared; /* the abbreviations that hold for every block of some kind */
    /* The latest record. */
    uint64_t code;
    kiln_numbers operands;
    const uint8_t *blob;
    uint64_t blob_size;
} kiln_bitstream;

typedef struct {
    uint64_t kind, end;
    unsigned width;
    kiln_numbers abbreviations, starts;
} kiln_bitblock;

typedef enum { KILN_BITS_END, KILN_BITS_BLOCK, KILN_BITS_RECORD } kiln_bits_entry;

/* Takes bitcode with or without Apple's wrapper, and gives the outermost block. */
kiln_bitblock kiln_bits_open(kiln_bitstream *in, const void *bytes, size_t size);
void kiln_bits_close(kiln_bitstream *in);

/* Moves to the block's next entry. For KILN_BITS_BLOCK, read `inner` or not, then leave it. */
kiln_bits_entry kiln_bits_next(kiln_bitstream *in, kiln_bitblock *block, kiln_bitblock *inner);
void kiln_bits_leave(kiln_bitstream *in, kiln_bitblock *block);

/* A number in chunks of `width` bits, whose top bit says that more follow. */
uint64_t kiln_bits_varying(kiln_bitstream *in, unsigned width);

/* Running out of memory fails the stream. */
void kiln_bits_push(kiln_bitstream *in, kiln_numbers *list, uint64_t value);

#endif
