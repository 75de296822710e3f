/* From a tuning file to a library's table. A result counts only while its variant has the image
 * that was measured and checked. */
#include "tuning.h"

static bool runs_on(const kernel_variant *of, const kiln_target *device) {
    const char *why;
    EACH(i, of->sites)
        if (kiln_target_rank(&of->sites.at[i].image->target, device, &why))
            return true;
    return false;
}

static bool has_image(const kernel_variant *of, const char *fingerprint) {
    EACH(i, of->sites)
        if (str_equal(kiln_hash_hex(of->sites.at[i].image->record.fingerprint).text, fingerprint))
            return true;
    return false;
}

static const tuning_result *winner_of(const tuning_shape *shape, const map *fresh) {
    const tuning_result *best = NULL;
    EACH(i, shape->results) {
        const tuning_result *next = &shape->results.at[i];
        if (!next->rejection && map_count(fresh, next->keys) &&
            (!best || next->microseconds < best->microseconds))
            best = next;
    }
    return best;
}

static bool check_rank(const library *lib, const tuning_section *section) {
    for (size_t i = 0; section->shapes.count && i < lib->tuned.count; i++)
        if (str_equal(lib->tuned.at[i].kernel, section->kernel) &&
            lib->tuned.at[i].shape.count != section->shapes.at[0].shape.count)
            return FAIL("the shapes of kernel '%s' differ in their number of dimensions between "
                        "devices; tune again with --fresh",
                        section->kernel);
    return true;
}

/* Returns what is stale about the section, or NULL. */
static const char *apply_section(library *lib, const entity *kernel,
                                 const tuning_section *section) {
    kiln_target device;
    map fresh = {0};
    strings changed = {0}, unfinished = {0};
    kiln_target_parse(section->architecture, &device);
    EACH(i, kernel->variants) {
        const kernel_variant *next = &kernel->variants.at[i];
        const tuning_variant *measured = tuning_variant_of(section->variants, next->variant.keys);
        if (measured && has_image(next, measured->fingerprint))
            map_tally(&fresh, next->variant.keys);
        else if (runs_on(next, &device))
            PUSH(changed, next->variant.keys);
    }
    EACH(s, section->shapes) {
        const tuning_shape *shape = &section->shapes.at[s];
        const tuning_result *best = winner_of(shape, &fresh);
        if (best)
            PUSH(lib->tuned, (tuned_choice){kernel->name, best->keys, section->device,
                                            section->architecture, shape->shape});
        if (fresh.count && shape->results.count < section->variants.count)
            PUSH(unfinished, tuning_shape_text(shape->shape));
    }
    if (changed.count)
        return str_format("%zu variants, such as %s, are new or have changed since they were "
                          "measured, and are not chosen",
                          changed.count, changed.at[0]);
    return unfinished.count
               ? str_format("%zu shapes, such as %s, were not measured with every variant",
                            unfinished.count, unfinished.at[0])
               : NULL;
}

bool library_apply_tuning(library *lib, const char *path, strings *stale) {
    span text;
    tuning all;
    map kernels = {0};
    TRY(file_read(path, &text) && tuning_parse(path, text, &all));
    if (all.sections.count && !str_equal(all.library, lib->name))
        return FAIL(
            "%s: it is for library '%s'; correct its `library` line if the library was renamed",
            path, all.library);
    EACH(i, lib->kernels)
        if (lib->kernels.at[i]->variants.count)
            map_put(&kernels, lib->kernels.at[i]->name, lib->kernels.at[i]);
    EACH(i, all.sections) {
        const tuning_section *section = all.sections.at[i];
        const entity *kernel = map_get(&kernels, section->kernel);
        TRY(check_rank(lib, section) || FAIL_IN(path));
        const char *why = kernel ? apply_section(lib, kernel, section)
                                 : "the library has no such kernel with variants; delete its lines";
        if (why)
            PUSH(*stale, str_format("%s is stale for kernel '%s' on %s: %s", path, section->kernel,
                                    section->device, why));
    }
    return true;
}

static void keep_sites(site_list sites, bool *kept) {
    EACH(i, sites)
        kept[sites.at[i].image->module] = true;
}

/* A kernel's sites start with the default's, so the first for each target is that target's. */
static void keep_defaults(const entity *kernel, bool *kept) {
    map targets = {0};
    EACH(i, kernel->sites) {
        const image *holder = kernel->sites.at[i].image;
        if (map_tally(&targets, str_format("%s", kiln_target_name(&holder->target).text)) == 1)
            kept[holder->module] = true;
    }
}

static bool *modules_to_keep(const library *lib) {
    bool *kept = mem_alloc(lib->modules.count * sizeof *kept);
    map tuned_sources = {0};
    EACH(k, lib->kernels) {
        const entity *kernel = lib->kernels.at[k];
        keep_defaults(kernel, kept);
        for (size_t i = 0; kernel->variants.count && i < lib->tuned.count; i++) {
            if (str_equal(lib->tuned.at[i].kernel, kernel->name)) {
                keep_sites(entity_variant(kernel, lib->tuned.at[i].keys)->sites, kept);
                map_tally(&tuned_sources, kernel->module->source);
            }
        }
    }
    EACH(m, lib->modules)
        kept[m] = kept[m] || !map_count(&tuned_sources, lib->modules.at[m]->source);
    return kept;
}

static size_t drop_sites(site_list *sites, const bool *kept) {
    size_t count = 0;
    EACH(i, *sites)
        if (kept[sites->at[i].image->module])
            sites->at[count++] = sites->at[i];
    return sites->count = count;
}

static void drop_entities(entities *list, const bool *kept) {
    size_t count = 0;
    EACH(i, *list) {
        entity *item = list->at[i];
        size_t variants = 0;
        EACH(v, item->variants)
            if (drop_sites(&item->variants.at[v].sites, kept))
                item->variants.at[variants++] = item->variants.at[v];
        item->variants.count = variants;
        if (drop_sites(&item->sites, kept))
            list->at[count++] = item;
    }
    list->count = count;
}

void library_prune(library *lib) {
    const bool *kept = modules_to_keep(lib);
    size_t count = 0;
    drop_entities(&lib->kernels, kept);
    drop_entities(&lib->globals, kept);
    EACH(m, lib->modules)
        if (kept[m])
            lib->modules.at[count++] = lib->modules.at[m];
    lib->pruned = count < lib->modules.count;
    lib->modules.count = count;
    library_number_images(lib);
}
