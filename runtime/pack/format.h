/* The pack's layout, shared by its reader and its writer. docs/pack-format.md is the reference. */
#ifndef KILN_FORMAT_H
#define KILN_FORMAT_H

#include "hash.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "packs are little-endian and are read in place"
#endif

#define KILN_PACK_MAGIC "\x89KILN\r\n\x1a"
#define KILN_PACK_VERSION 2U /* the newest; a pack has the oldest that can describe it */
#define KILN_PACK_ALIGN 16U
#define KILN_NONE UINT32_MAX
#define KILN_MAX_IMAGE_BYTES (UINT64_C(1) << 31)
#define KILN_MAX_SYMBOLS (1U << 20) /* kernels, and globals */
#define KILN_MAX_PARAMS 32764U
#define KILN_MAX_MODULE_IMAGES 256U
#define KILN_MAX_EXPANSION 65536U /* neither codec can make more of a byte */
#define KILN_MAX_CHAIN 8U         /* the most images that are decoded to get one */
#define KILN_STAMP_SYMBOL "__kiln_fingerprint"

/* Linkers put .lrodata* after all other data, where any size leaves 32-bit relocations in range. */
#define KILN_SECTION ".kiln"
#define KILN_LARGE_SECTION ".lrodata"

enum {
    KILN_PACK_HAS_HOST = 1,
    KILN_PACK_HAS_LZMA = 2,
    KILN_PACK_PRUNED = 4,
    KILN_PACK_HAS_BESIDE = 8
};
/* LIMITED: its module was built for only some of the library's targets, on purpose. */
enum { KILN_IMAGE_STAMPED = 1, KILN_IMAGE_LIMITED = 2, KILN_IMAGE_BESIDE = 4 };
enum { KILN_CODEC_NONE = 0, KILN_CODEC_ZSTD = 1, KILN_CODEC_LZMA = 2 };

/* In an LZMA stream, zeros pad each image to this, which keeps instructions in step with it. */
#define KILN_LZMA_ALIGN 16U

/* The dictionary for a stream of `total` bytes. */
static inline uint32_t kiln_lzma_window(uint64_t total) {
    return total < 4096 ? 4096 : total > (64U << 20) ? 64U << 20 : (uint32_t)total;
}

typedef enum {
    KILN_TABLE_MODULES,
    KILN_TABLE_IMAGES,
    KILN_TABLE_KERNELS,
    KILN_TABLE_GLOBALS,
    KILN_TABLE_KERNEL_NAMES,
    KILN_TABLE_GLOBAL_NAMES,
    KILN_TABLE_SITES,
    KILN_TABLE_PARAMS,
    KILN_TABLE_STRINGS,
    KILN_TABLE_TRAITS, /* from here on, the tables are format 2's, and the header's `more` lists
                          them */
    KILN_TABLE_RULES,
    KILN_TABLE_VARIANTS,
    KILN_TABLE_TUNED,
    KILN_TABLE_DIMENSIONS,
    KILN_TABLE_COUNT
} kiln_table;

typedef struct {
    uint32_t offset, count;
} kiln_extent;

typedef struct {
    uint32_t first, count;
} kiln_range;

typedef struct {
    char magic[8];
    uint32_t version, flags;
    uint64_t size;
    uint32_t index_end;
    uint32_t abi; /* a string: like every string field, an offset into the strings table */
    char name[64];
    kiln_hash interface, fingerprint, index_hash;
    kiln_extent tables[KILN_TABLE_TRAITS];
    kiln_extent more; /* an array with the later tables' extents, or zeros if all are empty */
    kiln_hash header_hash;
} kiln_pack_header;

typedef struct {
    uint32_t name;
    kiln_range images;
} kiln_module_record;

typedef struct {
    uint64_t offset;
    uint32_t stored_size, size;
    kiln_hash fingerprint, stored_hash, content_hash;
    uint32_t module, target;
    uint32_t base;       /* the earlier image that this one is coded against, or KILN_NONE */
    uint32_t min_driver; /* 1000 * major + 10 * minor */
    uint16_t format;     /* PTX ISA as 10 * major + minor, or the AMD code object version */
    uint8_t codec, flags;
    uint32_t file; /* KILN_IMAGE_BESIDE: a string, the relative path of the pack that stores it */
} kiln_image_record;

/* A kernel or a global. */
typedef struct {
    uint32_t name;
    kiln_range sites, params;
} kiln_symbol_record;

/* Sorted by name. `symbol` is KILN_NONE where several symbols answer to the name. */
typedef struct {
    uint32_t name, symbol;
} kiln_name_record;

/* Neighbouring images of one module that hold a kernel or global under one ELF or PTX name. */
typedef struct {
    uint32_t symbol;
    kiln_range images;
} kiln_site_record;

typedef struct {
    uint32_t offset, size;
} kiln_param_record;

enum { KILN_TRAIT_COOPERATIVE = 1, KILN_TRAIT_PROGRAMMATIC = 2 };

/* The arguments that the launcher adds after the caller's. Each has 8 bytes. */
enum {
    KILN_HIDDEN_SCRATCH = 's',
    KILN_HIDDEN_NULL = 'n',
    KILN_HIDDEN_GRID = 'g' /* the grid's x, and its y in the upper half */
};
#define KILN_MAX_HIDDEN 4U
#define KILN_MAX_SCRATCH_ALIGN 256U /* what every driver's allocations have */

/* What the launcher does for a kernel in the images of one site. Sorted by site. */
typedef struct {
    uint32_t site, flags;
    uint32_t block_threads, shared_bytes; /* both are the caller's if block_threads is 0 */
    uint32_t cluster;                     /* blocks for each of the grid's, if above 1 */
    uint32_t scratch_bytes,
        scratch_align; /* for each block; the size is a multiple of the alignment */
    uint32_t hidden;   /* a string of KILN_HIDDEN_ letters */
    uint32_t plan;     /* a string: the scratch layout, for people to read */
    kiln_range rules;
} kiln_traits_record;

/* The code was specialized for a pointer or integer argument that is a multiple of `divisor`. */
typedef struct {
    uint32_t param, divisor;
} kiln_rule_record;

/* The last kernel records are variants of earlier ones, and these describe them in that order,
 * which is also by `kernel`. A kernel's own sites are those of all its variants. */
typedef struct {
    uint32_t kernel;
    uint32_t keys; /* a string: "TILE=64,STAGES=2" */
} kiln_variant_record;

/* The variant that won for one shape on one device. Sorted by `kernel`. */
typedef struct {
    uint32_t kernel, winner;       /* both index the kernels */
    uint32_t device, architecture; /* strings, as in kiln_device_info */
    kiln_range shape;              /* of the dimensions, which are 8 bytes each */
} kiln_tuned_record;

static inline uint32_t kiln_record_size(kiln_table table) {
    static const uint8_t sizes[KILN_TABLE_COUNT] = {
        sizeof(kiln_module_record), sizeof(kiln_image_record), sizeof(kiln_symbol_record),
        sizeof(kiln_symbol_record), sizeof(kiln_name_record),  sizeof(kiln_name_record),
        sizeof(kiln_site_record),   sizeof(kiln_param_record), 1,
        sizeof(kiln_traits_record), sizeof(kiln_rule_record),  sizeof(kiln_variant_record),
        sizeof(kiln_tuned_record),  sizeof(uint64_t)};
    return sizes[table];
}

_Static_assert(sizeof(kiln_pack_header) == 240 && sizeof(kiln_image_record) == 88,
               "the format is fixed");

#endif
