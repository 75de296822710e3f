/* The pack's layout, shared by its reader and its writer. docs/pack-format.md is the reference. */
#ifndef KILN_FORMAT_H
#define KILN_FORMAT_H

#include "codec.h"
#include "hash.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "packs are little-endian and are read in place"
#endif

#define KILN_PACK_MAGIC "\x89KILN\r\n\x1a"
#define KILN_PACK_VERSION 3U
#define KILN_PACK_ALIGN 16U
#define KILN_NONE UINT32_MAX
#define KILN_MAX_IMAGE_BYTES (UINT64_C(1) << 31)
#define KILN_MAX_SYMBOLS (1U << 20) /* kernels, and globals */
#define KILN_MAX_PARAMS 32764U
#define KILN_MAX_MODULE_IMAGES 256U
#define KILN_MAX_BLOCK_IMAGES 4096U
#define KILN_MAX_BLOCK_BYTES KILN_MAX_IMAGE_BYTES /* decoded; writers stay far below it */
#define KILN_MAX_EXPANSION 65536U /* what one stored byte may decode to, on average */
#define KILN_STAMP_SYMBOL "__kiln_fingerprint"

/* Linkers put .lrodata* after all other data, where any size leaves 32-bit relocations in range. */
#define KILN_SECTION ".kiln"
#define KILN_LARGE_SECTION ".lrodata"

enum {
    KILN_PACK_HAS_HOST = 1,
    KILN_PACK_PRUNED = 4,
    KILN_PACK_HAS_BESIDE = 8,
    KILN_PACK_OPAQUE = 16 /* it holds a binary's modules as they were, and lists no kernels */
};

enum {
    KILN_IMAGE_STAMPED = 1,
    KILN_IMAGE_LIMITED = 2, /* its module was built for only some of the targets, on purpose */
    KILN_IMAGE_BESIDE = 4,
    KILN_IMAGE_FOREIGN = 8 /* its target is none of kiln's, so it is never selected */
};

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
    KILN_TABLE_TRAITS,
    KILN_TABLE_RULES,
    KILN_TABLE_VARIANTS,
    KILN_TABLE_TUNED,
    KILN_TABLE_DIMENSIONS,
    KILN_TABLE_BLOCKS,
    KILN_TABLE_MEMBERS,
    KILN_TABLE_NOTES,
    KILN_TABLE_COUNT
} kiln_table;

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
    /* Formats 1 and 2 have other fields in place of these three: see legacy.c. */
    uint32_t counts[KILN_TABLE_COUNT];
    uint32_t level; /* of compression, as asked for. Readers go by each block's codec */
    kiln_range note;
    kiln_hash header_hash;
} kiln_pack_header;

typedef struct {
    uint32_t name;
    kiln_range images;
    kiln_range note; /* of the notes, which are bytes that only their writer understands */
} kiln_module_record;

typedef struct {
    kiln_hash fingerprint, content_hash;
    uint32_t size, module, target;
    uint32_t member;     /* where its bytes are, or KILN_NONE if they are beside the pack */
    uint32_t min_driver; /* 1000 * major + 10 * minor */
    uint16_t format;     /* PTX ISA as 10 * major + minor, or the AMD code object version */
    uint8_t codec;       /* its block's */
    uint8_t flags;
    uint32_t file; /* KILN_IMAGE_BESIDE: a string, the relative path of the pack that stores it */
    kiln_range note;
    /* The reader works these out, for reports: the image's share of its block's stored bytes, in
     * proportion to its size. Images with the same bytes have the same share. */
    uint32_t stored_size;
    uint64_t offset;
} kiln_image_record;

typedef struct {
    kiln_hash stored_hash;
    uint32_t stored_size, codec;
    uint32_t member_count;
    /* The reader works these out. Blocks follow each other, and so do their members. */
    uint32_t first_member;
    uint64_t offset;
    uint32_t base; /* formats 1 and 2: the block that this one is coded against, or KILN_NONE */
} kiln_block_record;

/* One place in a block. All images with these bytes point to it. */
typedef struct {
    uint32_t image; /* the first of them */
    uint32_t block; /* the reader works it out */
} kiln_member_record;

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

/* A record starts with its hashes, which are stored as they are. Then come the 32-bit words that
 * are stored in columns, and last the fields that the reader works out. A table with no words holds
 * plain bytes. */
typedef struct {
    uint8_t size, hashes, words;
} kiln_record_layout;

#define KILN_WORDS(type) \
    { .size = sizeof(type), .words = sizeof(type) / 4 }

static inline kiln_record_layout kiln_table_layout(kiln_table table) {
    static const kiln_record_layout layouts[KILN_TABLE_COUNT] = {
        [KILN_TABLE_MODULES] = KILN_WORDS(kiln_module_record),
        [KILN_TABLE_IMAGES] = {.size = sizeof(kiln_image_record), .hashes = 2, .words = 9},
        [KILN_TABLE_KERNELS] = KILN_WORDS(kiln_symbol_record),
        [KILN_TABLE_GLOBALS] = KILN_WORDS(kiln_symbol_record),
        [KILN_TABLE_KERNEL_NAMES] = KILN_WORDS(kiln_name_record),
        [KILN_TABLE_GLOBAL_NAMES] = KILN_WORDS(kiln_name_record),
        [KILN_TABLE_SITES] = KILN_WORDS(kiln_site_record),
        [KILN_TABLE_PARAMS] = KILN_WORDS(kiln_param_record),
        [KILN_TABLE_STRINGS] = {.size = 1},
        [KILN_TABLE_TRAITS] = KILN_WORDS(kiln_traits_record),
        [KILN_TABLE_RULES] = KILN_WORDS(kiln_rule_record),
        [KILN_TABLE_VARIANTS] = KILN_WORDS(kiln_variant_record),
        [KILN_TABLE_TUNED] = KILN_WORDS(kiln_tuned_record),
        [KILN_TABLE_DIMENSIONS] = KILN_WORDS(uint64_t),
        [KILN_TABLE_BLOCKS] = {.size = sizeof(kiln_block_record), .hashes = 1, .words = 3},
        [KILN_TABLE_MEMBERS] = {.size = sizeof(kiln_member_record), .words = 1},
        [KILN_TABLE_NOTES] = {.size = 1},
    };
    return layouts[table];
}

static inline uint32_t kiln_record_size(kiln_table table) {
    return kiln_table_layout(table).size;
}

_Static_assert(sizeof(kiln_pack_header) == 240 && offsetof(kiln_image_record, stored_size) == 68,
               "the format is fixed");

#endif
