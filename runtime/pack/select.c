#include "select.h"

#include "beside.h"
#include "log.h"

static kiln_target target_of(kiln_view *view, uint32_t image) {
    kiln_target target = {0};
    kiln_target_parse(kiln_view_string(view, kiln_view_image(view, image)->target), &target);
    return target;
}

/* When this is 0 and *out_why is NULL, only the driver's age stands in the way. */
static unsigned rank_of(kiln_view *view, uint32_t image, const kiln_platform *platform,
                        const char **out_why) {
    if (kiln_view_image(view, image)->flags & KILN_IMAGE_FOREIGN) {
        *out_why = "is of a kind that kiln only stores";
        return 0;
    }
    kiln_target target = target_of(view, image);
    unsigned rank = kiln_target_rank(&target, &platform->target, out_why);
    if (rank && kiln_beside_missing(view, image)) {
        *out_why = "its file is missing";
        return 0;
    }
    return platform->driver && platform->driver < kiln_view_image(view, image)->min_driver ? 0
                                                                                           : rank;
}

uint32_t kiln_select_module(kiln_view *view, uint32_t module, const kiln_platform *platform) {
    kiln_range images = kiln_view_module(view, module)->images;
    uint32_t best = KILN_NONE;
    unsigned best_rank = 0;
    for (uint32_t i = images.first; i < images.first + images.count; i++) {
        const char *why;
        unsigned rank = rank_of(view, i, platform, &why);
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

const char *kiln_select_verdict(kiln_view *view, uint32_t image, const kiln_platform *platform) {
    const char *why;
    if (target_of(view, image).vendor != platform->target.vendor)
        return NULL;
    if (!rank_of(view, image, platform, &why))
        return why ? why : "needs a newer driver";
    return image == kiln_select_module(view, kiln_view_image(view, image)->module, platform)
               ? "chosen"
               : "would run, but another fits better";
}

void kiln_select_log(kiln_view *view, uint32_t module, const kiln_platform *platform,
                     const char *device) {
    const kiln_module_record *record = kiln_view_module(view, module);
    for (uint32_t i = record->images.first; i < record->images.first + record->images.count; i++) {
        const char *verdict = kiln_select_verdict(view, i, platform);
        if (verdict)
            kiln_log("%s: library '%s', module '%s', %s: %s", device, view->name,
                     kiln_view_string(view, record->name),
                     kiln_view_string(view, kiln_view_image(view, i)->target), verdict);
    }
}

static const kiln_site_record *site_of(kiln_view *view, const kiln_symbol_record *symbol,
                                       uint32_t index) {
    return kiln_view_record(view, KILN_TABLE_SITES, symbol->sites.first + index);
}

static uint32_t chosen_at(kiln_view *view, const kiln_site_record *site,
                          const kiln_platform *platform) {
    return kiln_select_module(view, kiln_view_image(view, site->images.first)->module, platform);
}

static bool holds(const kiln_site_record *site, uint32_t image) {
    return image >= site->images.first && image - site->images.first < site->images.count;
}

static void explain_image(kiln_view *view, uint32_t index, const kiln_platform *platform) {
    const kiln_image_record *image = kiln_view_image(view, index);
    kiln_target target = target_of(view, index);
    const char *why;
    kiln_error_append(" %s", kiln_view_string(view, image->target));
    if (rank_of(view, index, platform, &why)) {
        const kiln_image_record *chosen =
            kiln_view_image(view, kiln_select_module(view, image->module, platform));
        kiln_error_append(" (the device gets the module's %s image, which lacks it)",
                          kiln_view_string(view, chosen->target));
    } else if (!why) {
        kiln_error_append(" (");
        if (target.ptx)
            kiln_error_append("PTX ISA %u.%u ", image->format / 10U, image->format % 10U);
        kiln_error_append("needs a driver for %s %u.%u, and this one is for %u.%u: update it, or "
                          "build with an older toolkit)",
                          target.vendor == KILN_VENDOR_CUDA ? "CUDA" : "ROCm",
                          image->min_driver / 1000, image->min_driver % 1000 / 10,
                          platform->driver / 1000, platform->driver % 1000 / 10);
    } else if (target.vendor == platform->target.vendor) {
        kiln_error_append(" (%s)", why);
    }
}

/* The oldest driver with which some image of the symbol would run on the device, or 0. */
static uint32_t least_driver(kiln_view *view, const kiln_symbol_record *symbol,
                             const kiln_platform *platform) {
    uint32_t least = 0;
    for (uint32_t s = 0; s < symbol->sites.count; s++) {
        kiln_range images = site_of(view, symbol, s)->images;
        for (uint32_t i = images.first; i < images.first + images.count; i++) {
            const char *why = NULL;
            uint32_t needed = kiln_view_image(view, i)->min_driver;
            if (!rank_of(view, i, platform, &why) && !why && (!least || needed < least))
                least = needed;
        }
    }
    return least;
}

static void advise(kiln_view *view, const kiln_symbol_record *symbol,
                   const kiln_platform *platform) {
    kiln_target_text device = kiln_target_name(&platform->target);
    const char *generic = kiln_target_generic(&platform->target);
    kiln_error_set("library '%s' has no image of '%.200s' that runs on %s", view->name,
                   kiln_view_string(view, symbol->name), device.text);
    if (least_driver(view, symbol, platform))
        kiln_error_append(" with this driver. Update the driver, or build with an older toolkit");
    else
        kiln_error_append(". Add %s%s%s to %s.targets", device.text, generic ? " or " : "",
                          generic ? generic : "", view->name);
}

static kiln_status explain(kiln_view *view, const kiln_symbol_record *symbol,
                           const kiln_platform *platform) {
    if (kiln_beside && kiln_beside->explain(view, symbol, platform))
        return KILN_ERROR_NO_IMAGE;
    advise(view, symbol, platform);
    if (symbol->sites.count)
        kiln_error_append(". Module");
    uint32_t module = KILN_NONE;
    for (uint32_t s = 0; s < symbol->sites.count; s++) {
        kiln_range images = site_of(view, symbol, s)->images;
        for (uint32_t i = images.first; i < images.first + images.count; i++) {
            if (module != KILN_NONE)
                kiln_error_append(",");
            if (module != kiln_view_image(view, i)->module) {
                module = kiln_view_image(view, i)->module;
                kiln_error_append(" '%s' holds",
                                  kiln_view_string(view, kiln_view_module(view, module)->name));
            }
            explain_image(view, i, platform);
        }
    }
    return KILN_ERROR_NO_IMAGE;
}

kiln_status kiln_select_symbol(kiln_view *view, const kiln_symbol_record *symbol,
                               const kiln_platform *platform, uint32_t *out_image,
                               uint32_t *out_site) {
    unsigned best_rank = 0;
    for (uint32_t s = 0; s < symbol->sites.count; s++) {
        const kiln_site_record *site = site_of(view, symbol, s);
        uint32_t image = chosen_at(view, site, platform);
        const char *why;
        unsigned rank = holds(site, image) ? rank_of(view, image, platform, &why) : 0;
        if (rank > best_rank) {
            best_rank = rank;
            *out_image = image;
            *out_site = symbol->sites.first + s;
        }
    }
    return best_rank ? KILN_OK : explain(view, symbol, platform);
}

/* Kernels that follow each other mostly share a module, so the last choice is worth keeping. */
typedef struct {
    uint32_t module, image;
} last_choice;

typedef enum { NOT_MEANT, MEANT_BUT_MISSING, IN_CHOSEN_IMAGE } standing;

static standing standing_of(kiln_view *view, const kiln_symbol_record *symbol,
                            const kiln_platform *platform, last_choice *last) {
    standing found = NOT_MEANT;
    for (uint32_t s = 0; s < symbol->sites.count; s++) {
        const kiln_site_record *site = site_of(view, symbol, s);
        uint32_t module = kiln_view_image(view, site->images.first)->module;
        if (module != last->module)
            *last = (last_choice){.module = module,
                                  .image = kiln_select_module(view, module, platform)};
        if (holds(site, last->image))
            return IN_CHOSEN_IMAGE;
        for (uint32_t i = 0; last->image == KILN_NONE && i < site->images.count; i++)
            if (target_of(view, site->images.first + i).vendor == platform->target.vendor &&
                !(kiln_view_image(view, site->images.first + i)->flags & KILN_IMAGE_LIMITED))
                found = MEANT_BUT_MISSING;
    }
    return found;
}

bool kiln_select_is_meant(kiln_view *view, const kiln_symbol_record *symbol,
                          const kiln_platform *platform) {
    last_choice none = {.module = KILN_NONE};
    return standing_of(view, symbol, platform, &none) != NOT_MEANT;
}

kiln_status kiln_select_all(kiln_view *view, const kiln_platform *platform) {
    bool any = false;
    last_choice last = {.module = KILN_NONE};
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_KERNELS); i++) {
        const kiln_symbol_record *kernel = kiln_view_record(view, KILN_TABLE_KERNELS, i);
        standing found = standing_of(view, kernel, platform, &last);
        if (found == MEANT_BUT_MISSING)
            return explain(view, kernel, platform);
        any |= found == IN_CHOSEN_IMAGE;
    }
    if (any || kiln_view_count(view, KILN_TABLE_KERNELS) == 0)
        return KILN_OK;
    return explain(view, kiln_view_record(view, KILN_TABLE_KERNELS, 0), platform);
}
