/* An image resembles its module's images for nearby targets, and other modules' images for its own
 * target. A larger block therefore compresses better, but more of it has to be decoded to get one
 * image. All the images of one kind start as one block, which is cut until it is small enough:
 *
 *                 sm_75  sm_80  sm_86 | sm_90  sm_100  sm_120
 *     attention     a      a      a   |   c      c       c        first between generations,
 *     gemm          a      a      a   |---------------------      then between modules,
 *     reduce       -------------------|   d      d    |  e        and last within a module
 *     softmax       b      b      b   |---------------------
 *
 * The names of the modules decide where a cut falls, not their sizes. So an edit to one source
 * leaves the other blocks as they were, and a rebuild can keep them. */
#include "blocks.h"

#include <stdlib.h>

typedef enum { KIND_CUBIN, KIND_PTX, KIND_AMD, KIND_OLD_CUBIN, KIND_OTHER } image_kind;

enum {
    FIRST_MODELLED_SM = 70, /* earlier instructions have another format */
    FIRST_LATER_SM = 90     /* its code has the least in common with its predecessor's */
};

typedef struct {
    image *image;
    uint32_t leader;       /* the first of the modules with which its own shares kernels */
    uint32_t order;        /* in its module */
    uint64_t cut_priority; /* of a cut just before its module */
} item;

typedef VEC(item) item_list;

typedef struct {
    const level_settings *level;
    uint32_t quick_bytes; /* the level's, or 0 */
    block_plan plan;
} planner;

static image_kind kind_of(const image *of) {
    if (of->foreign_target)
        return KIND_OTHER;
    if (of->target.ptx)
        return KIND_PTX;
    if (of->target.number)
        return of->target.number >= FIRST_MODELLED_SM ? KIND_CUBIN : KIND_OLD_CUBIN;
    return str_starts(of->target.processor, "gfx") ? KIND_AMD : KIND_OTHER;
}

static uint64_t total_bytes(item_list items) {
    uint64_t bytes = 0;
    EACH(i, items)
        bytes += items.at[i].image->record.size;
    return bytes;
}

static void add_block(planner *state, item_list items) {
    image_kind kind = kind_of(items.at[0].image);
    bool modelled = kind != KIND_OLD_CUBIN && kind != KIND_OTHER;
    planned_block block = {.bytes = total_bytes(items),
                           .method =
                               modelled ? state->level->for_gpu_code : state->level->for_the_rest};
    EACH(i, items)
        PUSH(block.images, items.at[i].image);
    PUSH(state->plan.blocks, block);
}

static uint64_t largest_image(item_list items) {
    uint64_t largest = 0;
    EACH(i, items)
        if (items.at[i].image->record.size > largest)
            largest = items.at[i].image->record.size;
    return largest;
}

/* Whether there are several modules, which have kernels in common. */
static bool share_kernels(item_list items) {
    const item *first = &items.at[0], *last = &items.at[items.count - 1];
    return first->leader == last->leader && first->image->module != last->image->module;
}

static bool fits(const planner *state, item_list items) {
    const level_settings *level = state->level;
    uint64_t bytes = total_bytes(items), largest = largest_image(items);
    if (items.count == 1)
        return true;
    if (!level->most_bytes || bytes > level->most_bytes || items.count > KILN_MAX_BLOCK_IMAGES)
        return false;
    if (largest < state->quick_bytes / 2 && !share_kernels(items))
        return bytes <= state->quick_bytes;
    return bytes <= level->least_bytes || bytes <= level->neighbours * largest;
}

static item_list slice(item_list items, size_t first, size_t end) {
    return (item_list){.at = items.at + first, .count = end - first};
}

/* The place between two modules, away from the ends if there is a choice. 0 if there is only one.
 */
static size_t choose_cut(item_list items) {
    size_t modules = 1, passed = 0, best = 0;
    for (size_t i = 1; i < items.count; i++)
        modules += items.at[i].image->module != items.at[i - 1].image->module;
    for (size_t i = 1; i < items.count; i++) {
        if (items.at[i].image->module == items.at[i - 1].image->module)
            continue;
        passed++;
        if (3 * passed < modules || 3 * passed > 2 * modules)
            continue;
        if (!best || items.at[i].cut_priority > items.at[best].cut_priority)
            best = i;
    }
    return best;
}

static void cut_module(planner *state, item_list items) {
    if (items.count == 1 ||
        (items.count <= state->level->targets && total_bytes(items) <= KILN_MAX_BLOCK_BYTES / 4)) {
        add_block(state, items);
        return;
    }
    cut_module(state, slice(items, 0, items.count / 2));
    cut_module(state, slice(items, items.count / 2, items.count));
}

static void cut_modules(planner *state, item_list items) {
    if (!items.count)
        return;
    if (fits(state, items)) {
        add_block(state, items);
        return;
    }
    size_t cut = choose_cut(items);
    if (!cut) {
        cut_module(state, items);
        return;
    }
    cut_modules(state, slice(items, 0, cut));
    cut_modules(state, slice(items, cut, items.count));
}

static void cut_generations(planner *state, item_list items) {
    if (kind_of(items.at[0].image) != KIND_CUBIN || fits(state, items)) {
        cut_modules(state, items);
        return;
    }
    item_list earlier = {0}, later = {0};
    EACH(i, items) {
        item_list *generation =
            items.at[i].image->target.number < FIRST_LATER_SM ? &earlier : &later;
        PUSH(*generation, items.at[i]);
    }
    cut_modules(state, earlier);
    cut_modules(state, later);
}

static uint32_t leader_of(uint32_t *leaders, uint32_t index) {
    while (leaders[index] != index) {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    return index;
}

/* Modules that hold the same kernel, as sources that use one template do, become neighbours: each
 * gets the first module that it is connected to. */
static uint32_t *find_leaders(const library *lib) {
    uint32_t *leaders = mem_alloc(lib->modules.count * sizeof *leaders);
    EACH(m, lib->modules)
        leaders[m] = (uint32_t)m;
    EACH(k, lib->kernels) {
        site_list sites = lib->kernels.at[k]->sites;
        for (size_t s = 1; s < sites.count; s++) {
            const image *first = sites.at[0].image, *other = sites.at[s].image;
            if (first->index == KILN_NONE || other->index == KILN_NONE)
                continue;
            uint32_t a = leader_of(leaders, first->module), b = leader_of(leaders, other->module);
            leaders[a < b ? b : a] = a < b ? a : b;
        }
    }
    EACH(m, lib->modules)
        leaders[m] = leader_of(leaders, (uint32_t)m);
    return leaders;
}

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_coding_order(const void *left, const void *right) {
    const item *a = left, *b = right;
    if (a->leader != b->leader)
        return compare(a->leader, b->leader);
    if (a->image->module != b->image->module)
        return compare(a->image->module, b->image->module);
    if (a->image->target.number != b->image->target.number)
        return compare(a->image->target.number, b->image->target.number);
    return compare(a->order, b->order);
}

static item_list list_items(const library *lib) {
    const uint32_t *leaders = find_leaders(lib);
    item_list items = {0};
    EACH(m, lib->modules) {
        const module *next = lib->modules.at[m];
        kiln_hash hash = kiln_hash_bytes(next->name, strlen(next->name));
        uint64_t priority;
        memcpy(&priority, hash.bytes, sizeof priority);
        /* A cut between modules that share a kernel comes last. */
        priority = priority >> 1 | (uint64_t)(leaders[m] == m) << 63;
        EACH(i, next->images)
            PUSH(items, (item){.image = next->images.at[i],
                               .leader = leaders[m],
                               .order = (uint32_t)i,
                               .cut_priority = priority});
    }
    SORT(items, by_coding_order);
    return items;
}

block_plan blocks_plan(const library *lib, target_groups groups, const level_settings *level) {
    /* A shrunk binary's first launch takes milliseconds whatever kiln does. */
    planner state = {.level = level, .quick_bytes = lib->opaque ? 0 : level->quick_bytes};
    item_list items = list_items(lib);
    VEC(item_list *) families = {0};
    map by_content = {0}, by_family = {0};
    EACH(i, items) {
        image *next = items.at[i].image;
        const char *group = groups_find_image(groups, next);
        const char *content =
            str_format("%s %s", group ? group : "", kiln_hash_hex(next->record.content_hash).text);
        const image *original = map_get(&by_content, content);
        if (original) {
            PUSH(state.plan.duplicates, (duplicate){.copy = next, .original = original});
            continue;
        }
        map_put(&by_content, content, next);
        const char *key = str_format("%s %d", group ? group : "", (int)kind_of(next));
        item_list *family = map_get(&by_family, key);
        if (!family) {
            family = NEW(item_list);
            map_put(&by_family, key, family);
            PUSH(families, family);
        }
        PUSH(*family, items.at[i]);
    }
    EACH(i, families)
        cut_generations(&state, *families.at[i]);
    return state.plan;
}
