/* A library in memory: modules of images, and the kernels and globals that they add up to. */
#ifndef EMBED_LIBRARY_H
#define EMBED_LIBRARY_H

#include "file.h"
#include "names.h"
#include "platform.h"
#include "target.h"
#include "type.h"
#include "view.h"

/* What a kernel's launcher supplies. The writer fills in the record's site, strings and range. */
typedef struct {
    kiln_traits_record record;
    const char *hidden, *plan;
    VEC(kiln_rule_record) rules;
} launch_traits;

typedef struct {
    const char *symbol;
    VEC(kiln_param_record) params; /* the caller's: without the hidden ones */
    const launch_traits *traits;   /* or NULL */
} image_symbol;

typedef VEC(image_symbol) image_symbols;

/* Packs store these numbers. */
typedef enum {
    COMPRESS_NONE = 0,
    COMPRESS_FAST = 1,
    COMPRESS_DEFAULT = 2,
    COMPRESS_SMALLEST = 3,
    COMPRESS_EXTREME = 4
} compression;

/* Images that are coded together. */
typedef struct {
    span stored;
    kiln_hash hash;
    kiln_codec_id codec;
    uint32_t count;
} stored_block;

typedef struct image {
    const char *origin; /* the file to name in messages */
    kiln_target target;
    const char *foreign_target; /* stands for `target` in an opaque library, if that is none */
    span note;

    /* Either its bytes are at hand, or `read` fills `out` with them, on any thread. `out` has
     * KILN_BLOCK_SLACK bytes to spare. */
    span bytes;
    bool (*read)(const struct image *self, void *out);
    const void *source;

    const stored_block *block; /* set by library_compress */
    uint32_t position;         /* in the block */
    const char *file;          /* the pack beside the library that stores it instead, or NULL */

    kiln_image_record record; /* the writer fills in the fields that refer to other records */
    image_symbols kernels, globals;
    uint32_t index, module; /* set by library_resolve */
} image;

typedef struct {
    const char *keys; /* "TILE=64,STAGES=2" */
    size_t order;     /* among those of its source; the first is the default */
} module_variant;

typedef VEC(module_variant) module_variants;

typedef struct {
    const char *source; /* the path that it is named after */
    const char *name;
    const char *part; /* "-part2" and so on for the later parts of a split module, else NULL */
    bool prebuilt;
    VEC(image *) images;
    signatures types;
    module_variants variants; /* those that it serves: several, if their images are the same */
    span note;
} module;

typedef struct {
    const image *image;
    const image_symbol *symbol;
} site;

typedef VEC(site) site_list;

typedef struct {
    module_variant variant;
    site_list sites;
} kernel_variant;

/* A kernel or a global, across all the images that hold it. */
typedef struct {
    const char *name; /* unique in the library */
    symbol_name spelled;
    const module *module;
    site_list sites;
    const signature *declared;    /* kernels only */
    VEC(kernel_variant) variants; /* likewise */
} entity;

typedef VEC(entity *) entities;

/* A type that the header defines. */
typedef struct {
    type *type;
    const char *hint; /* for a type with no name: where it is used */
    const char *c_name;
    bool defined;
} catalog_entry;

typedef VEC(uint64_t) dimensions;

/* The variant that won for one shape on one device. */
typedef struct {
    const char *kernel, *keys, *device, *architecture;
    dimensions shape;
} tuned_choice;

typedef struct {
    const char *name, *abi;
    strings config;                /* KEY=value */
    const link_platform *platform; /* NULL for this machine's */
    VEC(module *) modules;
    VEC(tuned_choice) tuned; /* a choice of a kernel or variant that is not here is left out */
    bool pruned;             /* variants that never won were dropped */
    bool opaque;             /* it holds a binary's modules as they were, and lists no kernels */
    span note;
    compression level; /* set by library_compress */
    /* The rest comes from library_resolve. */
    entities kernels, globals; /* sorted by name */
    VEC(catalog_entry *) catalog;
    map catalog_index;
    kiln_hash interface;
    span declarations; /* the kernels' parameter types, for other languages; may be empty */
} library;

bool library_check_name(const char *name);

/* modules.c: names modules after their sources, and joins those that are one module's targets. */
bool library_name_modules(library *lib);
void library_sort_modules(library *lib);
const char *module_stem(const char *source); /* a module's name, less its `part` */

/* resolve.c: finds the kernels and globals, names them, and computes the interface. */
bool library_resolve(library *lib);
void library_number_images(library *lib);

/* variants.c: makes one module of those variants of a source whose images are all the same. */
void library_share_variants(library *lib);
/* What a variant adds to its module's name, before any other part: "-TILE_64-STAGES_2". */
const char *variant_part(const char *keys);
/* Whether `next` is the kernel `earlier` in other variants of one source. */
bool entity_is_sibling(const entity *earlier, const entity *next);
/* Fills a kernel's variants, and puts the sites of the default first. */
void entity_list_variants(entity *kernel, const library *lib);
const kernel_variant *entity_variant(const entity *kernel, const char *keys);

/* twins.c: maps Metal kernels' symbols to the symbol_name of their namesakes on other vendors. */
void library_spell_twins(const library *lib, map *spellings);

/* limits.c, for library_resolve: before it, for each clash of names, and after it. */
bool library_check_images(const library *lib);
bool library_check_namesakes(const image *holder, const char *name, size_t count);
bool library_check_totals(const library *lib);

/* interface.c */
void library_fingerprint(library *lib);
catalog_entry *library_catalog_find(const library *lib, type *of);

/* As a pack spells it. */
static inline const char *image_target_name(const image *of) {
    return of->foreign_target ? of->foreign_target
                              : str_format("%s", kiln_target_name(&of->target).text);
}

static inline const link_platform *library_platform(const library *lib) {
    return lib->platform ? lib->platform : platform_native();
}

/* The library's name as a C identifier. */
static inline char *library_prefix(const library *lib) {
    return str_replace(lib->name, "-", "_");
}

#endif
