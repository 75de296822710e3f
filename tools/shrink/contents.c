#include "contents.h"

#include "image.h"
#include "target_pattern.h"
#include "workers.h"

/* No device is ever given an image of this target. */
#define FOREIGN_TARGET "other"

static bool target_of(const offload_entry *entry, kiln_target *out) {
    return !entry->foreign && !entry->placeholder && kiln_target_parse(entry->target, out);
}

/* The entry that a GPU gets, or the count of entries if it gets none. */
static size_t best_for(const offload_container *from, kiln_target device) {
    size_t best = from->entries.count;
    unsigned best_rank = 0;
    EACH(i, from->entries) {
        kiln_target target;
        const char *why;
        if (!target_of(&from->entries.at[i], &target))
            continue;
        unsigned rank = kiln_target_rank(&target, &device, &why);
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

/* A pattern that names a GPU also keeps the image that serves it, whatever that is called:
 * sm_89 may be served by sm_86, and sm_90 by sm_90a. */
static void mark_wanted(const offload_container *from, const char *pattern, target_filter *filter,
                        bool *wanted) {
    EACH(i, from->entries) {
        kiln_target target;
        if (target_of(&from->entries.at[i], &target) && target_pattern_matches(pattern, &target)) {
            wanted[i] = true;
            map_tally(&filter->used, pattern);
        }
    }
    target_list devices = {0};
    if (!target_word_parse(pattern, &devices))
        return;
    EACH(d, devices) {
        kiln_target device = devices.at[d];
        device.suffix = 0;
        size_t best = device.ptx ? from->entries.count : best_for(from, device);
        if (best < from->entries.count) {
            wanted[best] = true;
            map_tally(&filter->used, pattern);
        }
    }
}

static void remember(strings *list, const char *word) {
    if (!strings_have(*list, word))
        PUSH(*list, word);
}

void contents_add(opaque_library *to, const offload_container *from, size_t number,
                  target_filter *filter) {
    bool *wanted = mem_alloc(from->entries.count * sizeof *wanted);
    EACH(p, filter->patterns)
        mark_wanted(from, filter->patterns.at[p], filter, wanted);
    opaque_module added = {.name = offload_module_name(number), .note = from->header};
    EACH(i, from->entries) {
        const offload_entry *entry = &from->entries.at[i];
        opaque_image next = {
            .target = FOREIGN_TARGET, .size = entry->size, .note = entry->header, .source = entry};
        kiln_target target;
        if (target_of(entry, &target)) {
            next.target = str_format("%s", kiln_target_name(&target).text);
            remember(&filter->seen, next.target);
            if (filter->patterns.count && !wanted[i])
                continue;
            remember(&filter->kept, next.target);
        }
        if (entry->ptx_isa) {
            next.format = (uint16_t)entry->ptx_isa;
            next.min_driver = image_ptx_driver(entry->ptx_isa);
        }
        PUSH(added.images, next);
    }
    PUSH(to->modules, added);
}

static bool matches_any(const char *pattern, strings names) {
    EACH(i, names) {
        kiln_target target;
        if (kiln_target_parse(names.at[i], &target) && target_pattern_matches(pattern, &target))
            return true;
    }
    return false;
}

bool contents_check_patterns(const target_filter *filter, target_groups groups) {
    EACH(i, filter->patterns)
        if (!map_count(&filter->used, filter->patterns.at[i]))
            return FAIL("--targets names '%s', but its device code is for %s",
                        filter->patterns.at[i], str_join(filter->seen, " "));
    EACH(g, groups)
        EACH(i, groups.at[g].patterns)
            if (!matches_any(groups.at[g].patterns.at[i], filter->kept))
                return FAIL("--beside names '%s', but its device code is for %s",
                            groups.at[g].patterns.at[i], str_join(filter->kept, " "));
    return true;
}

static bool read_image(const opaque_image *of, void *out) {
    span bytes;
    TRY(offload_expand(of->source, &bytes));
    memcpy(out, bytes.data, bytes.size);
    mem_free((void *)bytes.data);
    return true;
}

/* An entry's header counts the padding after its PTX too. */
static bool measure_ptx(void *context, size_t index) {
    opaque_module *holder = &((opaque_library *)context)->modules.at[index];
    EACH(i, holder->images) {
        const offload_entry *entry = holder->images.at[i].source;
        span text;
        if (!entry->ptx_isa)
            continue;
        if (!offload_expand(entry, &text))
            return FAIL("module %s, %s", holder->name, fail_message());
        holder->images.at[i].size = text.size;
        mem_free((void *)text.data);
    }
    return true;
}

bool contents_write(opaque_library *lib, pieces *out, part_files *out_files) {
    lib->read = read_image;
    TRY(parallel_each(lib->modules.count, measure_ptx, lib));
    return opaque_write_pack(lib, out, out_files);
}
