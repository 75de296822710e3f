/* How a block is divided among threads.
 *
 * An image is its tables (see layout/elf_join.h) and *pieces*: kernels, capsules, and functions of
 * PTX. The tables of all images are one stream. The pieces are dealt to *lanes*, each a stream with
 * a model of its own, and a kernel goes to the lane that has the same kernel for the other targets.
 *
 *                 sm_80        sm_90
 *     tables      tables       tables
 *     lane 0      sort, scan   sort, scan
 *     lane 1      gemm         gemm
 *
 * Every stream goes through the images in order, so the first images need only its beginning. */
#ifndef KILN_MODEL_PIECES_H
#define KILN_MODEL_PIECES_H

enum { KILN_MOST_LANES = 16 };

typedef enum {
    KILN_PIECE_END, /* of this image, in this lane */
    KILN_PIECE_KERNEL,
    KILN_PIECE_KERNEL_AGAIN,
    KILN_PIECE_CAPSULE,
    KILN_PIECE_CAPSULE_AGAIN,
    KILN_PIECE_FUNCTION,
    KILN_PIECE_BYTES,
} kiln_piece_kind;

#endif
