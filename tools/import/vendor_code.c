#include "vendor_code.h"

#include "beside.h"
#include "map.h"
#include "workers.h"

static const char unknown_kind[] = "of a kind that kiln does not know";

static void add_container(vendor_code *code, const offload_container *from, const char *name) {
    code->stored_bytes += from->bytes.size;
    EACH(i, from->entries) {
        const offload_entry *entry = &from->entries.at[i];
        vendor_image added = {.module = name,
                              .foreign = entry->foreign,
                              .stored_bytes = entry->stored_share,
                              .entry = entry};
        if (!added.foreign && !kiln_target_parse(entry->target, &added.target))
            added.foreign = unknown_kind;
        if (!entry->placeholder)
            PUSH(code->images, added);
    }
}

/* `counted` has the side files, and the stored bytes, that earlier images have accounted for. */
static void add_packed(vendor_code *code, uint32_t number, const char *name, map *counted) {
    kiln_view *pack = code->pack;
    const kiln_image_record *record = kiln_view_image(pack, number);
    vendor_image added = {.module = name, .number_in_pack = number};
    if (!kiln_target_parse(kiln_view_string(pack, record->target), &added.target))
        added.foreign = unknown_kind;
    if (kiln_beside_missing(pack, number) || (added.foreign && !record->size))
        return;
    if (record->flags & KILN_IMAGE_BESIDE)
        added.file = kiln_view_string(pack, record->file);
    kiln_location place;
    if (kiln_view_locate(pack, number, &place) == KILN_OK) {
        const kiln_image_record *stored = kiln_view_image(place.view, place.image);
        const char *key = str_format("%u %s", stored->member, added.file ? added.file : "");
        if (map_tally(counted, key) == 1)
            added.stored_bytes = stored->stored_size;
        if (added.file && map_tally(counted, added.file) == 1)
            code->beside_bytes += place.view->size;
    }
    PUSH(code->images, added);
}

/* The containers that shrinking left in place have the numbers that the pack's modules lack. */
void vendor_code_list(vendor_code *code) {
    uint32_t packed = code->pack ? kiln_view_count(code->pack, KILN_TABLE_MODULES) : 0;
    uint32_t next_packed = 0;
    size_t next_container = 0;
    map counted = {0};
    code->stored_bytes = code->pack ? code->pack->size : 0;
    for (size_t number = 0; number < packed + code->containers.count; number++) {
        const char *name = offload_module_name(number);
        const kiln_module_record *record =
            next_packed < packed ? kiln_view_module(code->pack, next_packed) : NULL;
        const char *packed_name = record ? kiln_view_string(code->pack, record->name) : "";
        if (!record || (next_container < code->containers.count && !str_equal(packed_name, name))) {
            add_container(code, &code->containers.at[next_container++], name);
            continue;
        }
        for (uint32_t i = 0; i < record->images.count; i++)
            add_packed(code, record->images.first + i, packed_name, &counted);
        next_packed++;
    }
}

typedef struct {
    const vendor_code *code;
    vendor_image_visitor *visit;
    void *context;
    const vendor_image **by_number_in_pack;
    bool failed; /* in `visit`, which has set the message */
} visit_state;

static bool visit_entry(void *context, size_t index) {
    const visit_state *state = context;
    const vendor_image *next = &state->code->images.at[index];
    span bytes;
    if (!next->entry)
        return true;
    if (!offload_expand(next->entry, &bytes))
        return FAIL("module %s, %s", next->module, fail_message());
    bool ok = state->visit(state->context, index, bytes);
    mem_free((void *)bytes.data);
    return ok;
}

static kiln_status visit_packed(void *context, uint32_t number, const void *bytes) {
    visit_state *state = context;
    const vendor_image *next = state->by_number_in_pack[number];
    span contents = {bytes, kiln_view_image(state->code->pack, number)->size};
    if (!next || state->visit(state->context, (size_t)(next - state->code->images.at), contents))
        return KILN_OK;
    state->failed = true;
    return KILN_ERROR_DAMAGED;
}

bool vendor_code_visit(const vendor_code *code, vendor_image_visitor *visit, void *context) {
    visit_state state = {.code = code, .visit = visit, .context = context};
    TRY(parallel_each(code->images.count, visit_entry, &state));
    if (!code->pack)
        return true;
    state.by_number_in_pack =
        mem_alloc(kiln_view_count(code->pack, KILN_TABLE_IMAGES) * sizeof(vendor_image *));
    EACH(i, code->images)
        if (!code->images.at[i].entry)
            state.by_number_in_pack[code->images.at[i].number_in_pack] = &code->images.at[i];
    if (kiln_view_verify_each(code->pack, visit_packed, &state) == KILN_OK)
        return true;
    if (!state.failed)
        fail_set("%s", kiln_last_error());
    return false;
}

static bool skip_image(void *context, size_t index, span bytes) {
    (void)context;
    (void)index;
    (void)bytes;
    return true;
}

bool vendor_code_check(const vendor_code *code) {
    return vendor_code_visit(code, skip_image, NULL);
}

const char *vendor_image_label(const vendor_image *of) {
    if (of->foreign)
        return str_format("module %s", of->module);
    return str_format("module %s (%s)", of->module, kiln_target_name(&of->target).text);
}
