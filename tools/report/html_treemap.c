/* Each tile is a box placed in percent of the one around it, so the page needs no script. */
#include "html.h"

#include "table.h"
#include "treemap.h"

/* The layout is worked out for this many pixels. Tiles below the least area are drawn as one. */
static const double page_width = 1120, page_height = 560, least_area = 30, least_label_width = 44,
                    label_height = 16;

typedef VEC(tile) tiles;

typedef struct {
    buffer *out;
    size_t pack;
    const report *of;
    bool stored;
    uint64_t total;
    map hues; /* by target */
} drawing;

static void add_tile(tiles *list, uint64_t weight, const void *item) {
    if (weight)
        PUSH(*list, (tile){.weight = weight, .item = item});
}

static uint64_t weight_of(const drawing *page, const report_image *holder) {
    return page->stored ? holder->stored_bytes : holder->record->size;
}

static bool has_room(rectangle place, unsigned lines) {
    return place.width >= least_label_width && place.height >= lines * label_height;
}

/* The attributes of a tile, and its label if that fits. */
static void describe(const drawing *page, const tile *next, rectangle outer, const char *name,
                     const char *label, const char *style) {
    rectangle at = next->place;
    buf_format(page->out,
               " style=\"left:%.3f%%;top:%.3f%%;width:%.3f%%;height:%.3f%%%s\" title=\"%s: %s "
               "bytes, %s\">",
               100 * at.x / outer.width, 100 * at.y / outer.height, 100 * at.width / outer.width,
               100 * at.height / outer.height, style, html_escape(name), text_number(next->weight),
               text_percent(next->weight, page->total));
    if (*label && has_room(at, 1))
        buf_format(page->out, "<span>%s</span>", html_escape(label));
}

static rectangle inside(rectangle place) {
    return (rectangle){0, 0, place.width, place.height};
}

static void draw_kernels(const drawing *page, const report_image *holder, rectangle space) {
    tiles list = {0};
    uint64_t whole = weight_of(page, holder), rest = whole;
    EACH(i, holder->kernels) {
        const report_site *place = holder->kernels.at[i];
        uint32_t weight =
            page->stored ? report_stored_share(place) : place->usage.of[USAGE_CODE_BYTES];
        if (weight <= rest && weight * space.width * space.height >= (double)whole * least_area) {
            add_tile(&list, weight, place);
            rest -= weight;
        }
    }
    add_tile(&list, rest, NULL);
    treemap_lay_out(list.at, list.count, space);
    EACH(i, list) {
        const report_site *place = list.at[i].item;
        if (!place)
            continue; /* the image shows through */
        buf_format(page->out, "<a class=\"kernel\" href=\"#%s\"",
                   html_anchor(page->pack, page->of, place->owner));
        describe(page, &list.at[i], space, str_format("%s, %s", place->owner->name, holder->target),
                 has_room(list.at[i].place, 3) ? place->owner->name : "", "");
        buf_text(page->out, "</a>");
    }
}

static void draw_images(const drawing *page, const report_share *share, rectangle space) {
    tiles list = {0};
    EACH(i, share->images)
        add_tile(&list, weight_of(page, share->images.at[i]), share->images.at[i]);
    treemap_lay_out(list.at, list.count, space);
    EACH(i, list) {
        const report_image *holder = list.at[i].item;
        buf_text(page->out, "<div class=\"image\"");
        describe(page, &list.at[i], space, str_format("%s, %s", holder->module, holder->target),
                 has_room(list.at[i].place, 2) ? holder->target : "",
                 map_get(&page->hues, holder->target));
        draw_kernels(page, holder, inside(list.at[i].place));
        buf_text(page->out, "</div>");
    }
}

static void draw_legend(drawing *page) {
    report_shares targets = report_by_target(page->of);
    buf_text(page->out, "<p class=\"legend\">");
    EACH(i, targets) {
        /* Steps of the golden angle keep any number of hues apart. */
        const char *hue = str_format(";--hue:%zu", (210 + i * 137) % 360);
        uint64_t bytes = page->stored ? targets.at[i]->stored_bytes : targets.at[i]->bytes;
        map_put(&page->hues, targets.at[i]->name, hue);
        buf_format(page->out, "<span style=\"%s\">%s %s</span> ", hue + 1,
                   html_escape(targets.at[i]->name), text_percent(bytes, page->total));
    }
    buf_text(page->out, "</p>\n");
}

void html_treemap(buffer *out, size_t pack, const report *of, bool stored) {
    drawing page = {.out = out, .pack = pack, .of = of, .stored = stored, .total = of->index_bytes};
    report_shares modules = report_by_module(of);
    rectangle space = {0, 0, page_width, page_height};
    tiles list = {0};
    add_tile(&list, of->index_bytes, NULL);
    EACH(i, modules) {
        uint64_t weight = stored ? modules.at[i]->stored_bytes : modules.at[i]->bytes;
        add_tile(&list, weight, modules.at[i]);
        page.total += weight;
    }
    treemap_lay_out(list.at, list.count, space);
    buf_format(out, "<div class=\"%s\">", stored ? "stored" : "decoded");
    draw_legend(&page);
    buf_text(out, "<div class=\"treemap\">\n");
    EACH(i, list) {
        const report_share *share = list.at[i].item;
        const char *name = share ? share->name : "(index)";
        buf_text(out, "<div class=\"module\"");
        describe(&page, &list.at[i], space, name, name, "");
        if (share)
            draw_images(&page, share, inside(list.at[i].place));
        buf_text(out, "</div>\n");
    }
    buf_text(out, "</div></div>\n");
}
