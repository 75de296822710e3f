/* Formats 1 and 2, whose index is stored raw. Most of its tables are used in place. Modules and
 * images are converted, and each image becomes a block of its own. */
#include "index.h"

#include <stdlib.h>

typedef struct {
    uint32_t offset, count;
} extent;

enum { HEADER_TABLES = KILN_TABLE_TRAITS, ALL_TABLES = KILN_TABLE_BLOCKS };

/* What the header has in place of format 3's counts, level and note. */
typedef struct {
    extent tables[HEADER_TABLES];
    extent more; /* an array of the later tables' extents, or zeros if they are all empty */
} directory;

typedef struct {
    uint32_t name;
    kiln_range images;
} old_module;

typedef struct {
    uint64_t offset;
    uint32_t stored_size, size;
    kiln_hash fingerprint, stored_hash, content_hash;
    uint32_t module, target, base, min_driver;
    uint16_t format;
    uint8_t codec, flags;
    uint32_t file;
} old_image;

_Static_assert(sizeof(directory) == 80 && sizeof(old_image) == 88, "the formats are fixed");

static uint64_t old_record_size(kiln_table table) {
    if (table == KILN_TABLE_MODULES)
        return sizeof(old_module);
    return table == KILN_TABLE_IMAGES ? sizeof(old_image) : kiln_record_size(table);
}

static bool is_inside(const kiln_pack_header *header, extent table, uint64_t record_size) {
    return table.offset >= sizeof *header && table.offset % 8 == 0 &&
           table.offset + table.count * record_size <= header->index_end;
}

static bool read_extents(const kiln_pack_header *header, extent out[ALL_TABLES]) {
    directory stored;
    memcpy(&stored, (const char *)header + offsetof(kiln_pack_header, counts), sizeof stored);
    memcpy(out, stored.tables, sizeof stored.tables);
    for (size_t table = HEADER_TABLES; table < ALL_TABLES; table++)
        out[table] = (extent){.offset = sizeof *header};
    if (stored.more.count) {
        if (stored.more.count != ALL_TABLES - HEADER_TABLES ||
            !is_inside(header, stored.more, sizeof(extent)))
            return false;
        memcpy(out + HEADER_TABLES, (const char *)header + stored.more.offset,
               stored.more.count * sizeof(extent));
    }
    for (size_t table = 0; table < ALL_TABLES; table++)
        if (!is_inside(header, out[table], old_record_size((kiln_table)table)))
            return false;
    return true;
}

bool kiln_legacy_read_counts(const kiln_pack_header *header, uint32_t counts[KILN_TABLE_COUNT]) {
    extent extents[ALL_TABLES];
    if (!read_extents(header, extents))
        return false;
    for (size_t table = 0; table < ALL_TABLES; table++)
        counts[table] = extents[table].count;
    counts[KILN_TABLE_BLOCKS] = counts[KILN_TABLE_MEMBERS] = counts[KILN_TABLE_IMAGES];
    counts[KILN_TABLE_NOTES] = 0;
    return true;
}

static kiln_image_record convert_image(const old_image *old, uint32_t index) {
    return (kiln_image_record){.fingerprint = old->fingerprint,
                               .content_hash = old->content_hash,
                               .size = old->size,
                               .module = old->module,
                               .target = old->target,
                               .member = index,
                               .min_driver = old->min_driver,
                               .format = old->format,
                               .codec = old->codec,
                               .flags = old->flags & (uint8_t)~KILN_IMAGE_FOREIGN,
                               .file = old->file,
                               .stored_size = old->stored_size,
                               .offset = old->offset};
}

static kiln_block_record block_of(const old_image *old, uint32_t index) {
    return (kiln_block_record){.stored_hash = old->stored_hash,
                               .stored_size = old->stored_size,
                               .codec = old->codec,
                               .member_count = 1,
                               .first_member = index,
                               .offset = old->offset,
                               .base = old->base};
}

kiln_status kiln_legacy_expand(kiln_view *view) {
    extent extents[ALL_TABLES];
    if (!read_extents(kiln_view_header(view), extents))
        return KILN_MALFORMED_INDEX();
    for (size_t table = 0; table < ALL_TABLES; table++)
        view->tables[table] = view->bytes + extents[table].offset;
    const old_module *old_modules = (const void *)view->tables[KILN_TABLE_MODULES];
    const old_image *old_images = (const void *)view->tables[KILN_TABLE_IMAGES];
    size_t module_count = view->counts[KILN_TABLE_MODULES], count = view->counts[KILN_TABLE_IMAGES];

    size_t per_image =
        sizeof(kiln_image_record) + sizeof(kiln_block_record) + sizeof(kiln_member_record);
    view->expanded = malloc(count * per_image + module_count * sizeof(kiln_module_record) + 1);
    if (!view->expanded)
        return KILN_NO_MEMORY();
    kiln_image_record *images = view->expanded;
    kiln_block_record *blocks = (void *)(images + count);
    kiln_member_record *members = (void *)(blocks + count);
    kiln_module_record *modules = (void *)(members + count);
    for (uint32_t i = 0; i < count; i++) {
        images[i] = convert_image(&old_images[i], i);
        blocks[i] = block_of(&old_images[i], i);
        members[i] = (kiln_member_record){.image = i, .block = i};
    }
    for (size_t i = 0; i < module_count; i++)
        modules[i] =
            (kiln_module_record){.name = old_modules[i].name, .images = old_modules[i].images};
    view->tables[KILN_TABLE_IMAGES] = (const char *)images;
    view->tables[KILN_TABLE_BLOCKS] = (const char *)blocks;
    view->tables[KILN_TABLE_MEMBERS] = (const char *)members;
    view->tables[KILN_TABLE_MODULES] = (const char *)modules;
    view->tables[KILN_TABLE_NOTES] = "";
    return KILN_OK;
}
