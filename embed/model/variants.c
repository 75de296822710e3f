/* A variant is one compilation of a source, and so a module. Its kernels are variants of the
 * kernels that the source's other compilations have under the same names. */
#include "library.h"

const char *variant_part(const char *keys) {
    strings pairs = str_split(keys, ",");
    buffer part = {0};
    EACH(i, pairs)
        buf_format(&part, "-%s", str_replace(str_replace(pairs.at[i], "=", "_"), ".", "_"));
    return buf_str(&part);
}

static const char *own_part(const module *of) {
    return of->part + strnlen(of->part, strlen(variant_part(of->variants.at[0].keys)));
}

static const char *family_of(const module *of) {
    return str_format("%s\n%s\n", of->source, own_part(of));
}

static const char *identity_of(const module *of) {
    buffer text = {0};
    buf_text(&text, family_of(of));
    EACH(i, of->images) {
        buf_text(&text, kiln_hash_hex(of->images.at[i]->record.content_hash).text);
        EACH(k, of->images.at[i]->kernels) { /* Triton's options can leave the code as it is */
            const launch_traits *traits = of->images.at[i]->kernels.at[k].traits;
            if (traits)
                buf_format(&text, " %u %u", traits->record.shared_bytes, traits->record.flags);
        }
    }
    return text.data;
}

void library_share_variants(library *lib) {
    map modules = {0}, families = {0};
    size_t kept = 0;
    EACH(i, lib->modules) {
        module *next = lib->modules.at[i];
        const char *identity = next->variants.count ? identity_of(next) : NULL;
        module *twin = identity ? map_get(&modules, identity) : NULL;
        for (size_t v = 0; twin && v < next->variants.count; v++)
            PUSH(twin->variants, next->variants.at[v]);
        if (twin)
            continue;
        lib->modules.at[kept++] = next;
        if (identity) {
            map_put(&modules, identity, next);
            map_tally(&families, family_of(next));
        }
    }
    lib->modules.count = kept;
    EACH(i, lib->modules) {
        module *next = lib->modules.at[i];
        if (next->variants.count && map_count(&families, family_of(next)) == 1)
            next->part = own_part(next);
    }
}

bool entity_is_sibling(const entity *earlier, const entity *next) {
    module_variants ours = earlier->module->variants, theirs = next->module->variants;
    if (!ours.count || !theirs.count || !str_equal(earlier->module->source, next->module->source))
        return false;
    /* Modules that came out of one pack all have it as their source. */
    EACH(i, ours)
        EACH(j, theirs)
            if (str_equal(ours.at[i].keys, theirs.at[j].keys))
                return false;
    return true;
}

const kernel_variant *entity_variant(const entity *kernel, const char *keys) {
    EACH(i, kernel->variants)
        if (str_equal(kernel->variants.at[i].variant.keys, keys))
            return &kernel->variants.at[i];
    return NULL;
}

static int by_order(const void *left, const void *right) {
    const module_variant *a = &((const kernel_variant *)left)->variant,
                         *b = &((const kernel_variant *)right)->variant;
    return a->order == b->order ? strcmp(a->keys, b->keys) : a->order < b->order ? -1 : 1;
}

void entity_list_variants(entity *kernel, const library *lib) {
    map positions = {0}, listed = {0};
    site_list plain = {0}, ordered = {0};
    EACH(s, kernel->sites) {
        module_variants served = lib->modules.at[kernel->sites.at[s].image->module]->variants;
        if (!served.count)
            PUSH(plain, kernel->sites.at[s]);
        EACH(v, served) {
            size_t *position = map_get(&positions, served.at[v].keys);
            if (!position) {
                position = NEW(size_t);
                *position = kernel->variants.count;
                map_put(&positions, served.at[v].keys, position);
                PUSH(kernel->variants, (kernel_variant){.variant = served.at[v]});
            }
            PUSH(kernel->variants.at[*position].sites, kernel->sites.at[s]);
        }
    }
    SORT(kernel->variants, by_order);
    EACH(v, kernel->variants) {
        site_list sites = kernel->variants.at[v].sites;
        EACH(s, sites)
            if (map_tally(&listed, str_format("%u", sites.at[s].image->index)) == 1)
                PUSH(ordered, sites.at[s]);
    }
    EACH(s, plain)
        PUSH(ordered, plain.at[s]);
    mem_free(plain.at);
    kernel->sites = ordered;
}
