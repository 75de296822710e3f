/* Checks every reference in an index once, so that nothing else has to. */
#include "index.h"

#include "target.h"

static bool is_string(const kiln_view *view, uint32_t offset) {
    return offset < view->counts[KILN_TABLE_STRINGS];
}

static bool is_range(const kiln_view *view, kiln_table table, kiln_range range) {
    return (uint64_t)range.first + range.count <= view->counts[table];
}

static bool modules_are_sound(const kiln_view *view) {
    for (uint32_t i = 0; i < view->counts[KILN_TABLE_MODULES]; i++) {
        const kiln_module_record *module = kiln_view_module(view, i);
        if (!is_string(view, module->name) || module->images.count > KILN_MAX_MODULE_IMAGES ||
            !is_range(view, KILN_TABLE_IMAGES, module->images) ||
            !is_range(view, KILN_TABLE_NOTES, module->note))
            return false;
    }
    return true;
}

/* Most images share a few targets, and parsing one is most of the cost of checking an image. */
enum { REMEMBERED_TARGETS = 61 };

static bool target_is_sound(const kiln_view *view, const kiln_image_record *image,
                            uint32_t known[REMEMBERED_TARGETS]) {
    uint32_t *slot = &known[image->target % REMEMBERED_TARGETS];
    kiln_target target;
    if (!is_string(view, image->target))
        return false;
    if ((image->flags & KILN_IMAGE_FOREIGN) || *slot == image->target + 1)
        return true;
    *slot = image->target + 1;
    return kiln_target_parse(kiln_view_string(view, image->target), &target);
}

static bool storage_is_sound(const kiln_view *view, const kiln_image_record *image) {
    if (image->flags & KILN_IMAGE_BESIDE)
        return is_string(view, image->file);
    if (image->member >= view->counts[KILN_TABLE_MEMBERS])
        return false;
    const kiln_member_record *member = kiln_view_member(view, image->member);
    const kiln_image_record *first = kiln_view_image(view, member->image);
    return image->size == first->size && kiln_hash_equal(image->content_hash, first->content_hash);
}

static bool images_are_sound(const kiln_view *view) {
    uint32_t known_targets[REMEMBERED_TARGETS] = {0};
    for (uint32_t i = 0; i < view->counts[KILN_TABLE_IMAGES]; i++) {
        const kiln_image_record *image = kiln_view_image(view, i);
        if (image->module >= view->counts[KILN_TABLE_MODULES])
            return false;
        kiln_range siblings = kiln_view_module(view, image->module)->images;
        if (i < siblings.first || i - siblings.first >= siblings.count)
            return false;
        if (image->size > KILN_MAX_IMAGE_BYTES || !is_range(view, KILN_TABLE_NOTES, image->note))
            return false;
        if ((image->flags & KILN_IMAGE_FOREIGN) && !(view->flags & KILN_PACK_OPAQUE))
            return false;
        if (!target_is_sound(view, image, known_targets) || !storage_is_sound(view, image))
            return false;
    }
    return true;
}

static bool chain_is_sound(const kiln_view *view, uint32_t index) {
    for (unsigned depth = 1; kiln_view_block(view, index)->base != KILN_NONE; depth++) {
        uint32_t base = kiln_view_block(view, index)->base;
        if (base >= index || depth == KILN_MAX_CHAIN)
            return false;
        index = base;
    }
    return true;
}

static bool blocks_are_sound(const kiln_view *view) {
    for (uint32_t i = 0; i < view->counts[KILN_TABLE_BLOCKS]; i++) {
        const kiln_block_record *block = kiln_view_block(view, i);
        if (block->offset < view->index_end || block->offset > view->size ||
            block->stored_size > view->size - block->offset)
            return false;
        if (!block->member_count || block->member_count > KILN_MAX_BLOCK_IMAGES)
            return false;
        uint64_t decoded = 0;
        for (uint32_t m = block->first_member; m - block->first_member < block->member_count; m++) {
            const kiln_image_record *image =
                kiln_view_image(view, kiln_view_member(view, m)->image);
            if (image->member != m)
                return false;
            decoded += image->flags & KILN_IMAGE_BESIDE ? 0 : image->size;
        }
        if (decoded / KILN_MAX_EXPANSION > block->stored_size || !chain_is_sound(view, i))
            return false;
    }
    return true;
}

/* Adds the symbols' sites to *sites. */
static bool symbols_are_sound(const kiln_view *view, kiln_table table, uint64_t *sites) {
    const kiln_symbol_record *symbols = (const void *)view->tables[table];
    if (view->counts[table] > KILN_MAX_SYMBOLS)
        return false;
    for (uint32_t i = 0; i < view->counts[table]; i++) {
        const kiln_symbol_record *symbol = &symbols[i];
        if (!is_string(view, symbol->name) || (!symbol->sites.count && view->version == 1) ||
            symbol->params.count > KILN_MAX_PARAMS ||
            !is_range(view, KILN_TABLE_SITES, symbol->sites) ||
            !is_range(view, KILN_TABLE_PARAMS, symbol->params))
            return false;
        *sites += symbol->sites.count;
    }
    return true;
}

static bool names_are_sound(const kiln_view *view, kiln_table table, kiln_table symbols) {
    const kiln_name_record *names = (const void *)view->tables[table];
    for (uint32_t i = 0; i < view->counts[table]; i++)
        if (!is_string(view, names[i].name) ||
            (names[i].symbol != KILN_NONE && names[i].symbol >= view->counts[symbols]))
            return false;
    return true;
}

static bool sites_are_sound(const kiln_view *view) {
    uint64_t claimed = 0;
    if (!symbols_are_sound(view, KILN_TABLE_KERNELS, &claimed) ||
        !symbols_are_sound(view, KILN_TABLE_GLOBALS, &claimed))
        return false;
    /* No two symbols share a site, or a small index could stand for any amount of work. */
    if (claimed > view->counts[KILN_TABLE_SITES])
        return false;
    for (uint32_t i = 0; i < view->counts[KILN_TABLE_SITES]; i++) {
        const kiln_site_record *site = kiln_view_record(view, KILN_TABLE_SITES, i);
        if (!is_string(view, site->symbol) || !site->images.count ||
            site->images.count > KILN_MAX_MODULE_IMAGES ||
            !is_range(view, KILN_TABLE_IMAGES, site->images))
            return false;
    }
    return true;
}

static bool traits_are_sound(const kiln_view *view) {
    for (uint32_t i = 0; i < view->counts[KILN_TABLE_TRAITS]; i++) {
        const kiln_traits_record *traits = kiln_view_record(view, KILN_TABLE_TRAITS, i);
        if (!is_string(view, traits->plan) || !is_string(view, traits->hidden) ||
            strnlen(kiln_view_string(view, traits->hidden), KILN_MAX_HIDDEN + 1) >
                KILN_MAX_HIDDEN ||
            !is_range(view, KILN_TABLE_RULES, traits->rules) ||
            traits->scratch_align - 1 >= KILN_MAX_SCRATCH_ALIGN)
            return false;
    }
    const kiln_rule_record *rules = kiln_view_record(view, KILN_TABLE_RULES, 0);
    for (uint32_t i = 0; i < view->counts[KILN_TABLE_RULES]; i++)
        if (!rules[i].divisor)
            return false;
    return true;
}

static bool variants_are_sound(const kiln_view *view) {
    uint32_t variants = view->counts[KILN_TABLE_VARIANTS], first = kiln_view_first_variant(view);
    if (variants > view->counts[KILN_TABLE_KERNELS])
        return false;
    for (uint32_t i = 0; i < variants; i++) {
        const kiln_variant_record *variant = kiln_view_record(view, KILN_TABLE_VARIANTS, i);
        if (variant->kernel >= first || !is_string(view, variant->keys))
            return false;
    }
    for (uint32_t i = 0; i < view->counts[KILN_TABLE_TUNED]; i++) {
        const kiln_tuned_record *tuned = kiln_view_record(view, KILN_TABLE_TUNED, i);
        if (tuned->kernel >= first || tuned->winner - first >= variants ||
            !is_string(view, tuned->device) || !is_string(view, tuned->architecture) ||
            !is_range(view, KILN_TABLE_DIMENSIONS, tuned->shape))
            return false;
    }
    return true;
}

bool kiln_index_is_sound(const kiln_view *view) {
    if (!is_string(view, view->abi) || !is_range(view, KILN_TABLE_NOTES, view->note))
        return false;
    if (*kiln_view_string(view, view->counts[KILN_TABLE_STRINGS] - 1))
        return false;
    return modules_are_sound(view) && images_are_sound(view) && blocks_are_sound(view) &&
           sites_are_sound(view) &&
           names_are_sound(view, KILN_TABLE_KERNEL_NAMES, KILN_TABLE_KERNELS) &&
           names_are_sound(view, KILN_TABLE_GLOBAL_NAMES, KILN_TABLE_GLOBALS) &&
           traits_are_sound(view) && variants_are_sound(view);
}
