#include "compress.h"

#include "blocks.h"
#include "workers.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* Coding a block takes about three times its size. No block starts while the ones under way have
 * this many bytes. */
#define MOST_BYTES_UNDER_WAY (UINT64_C(1) << 30)

typedef struct {
    const compress_options *options;
    block_plan plan;
    map earlier; /* stored_block, by key_of */
    pthread_mutex_t lock;
    pthread_cond_t finished;
    uint64_t done, total, under_way;
} compressor;

/* ---- Blocks of earlier packs ---- */

/* An encoder sees the images' bytes, and where one module ends and the next starts. */
static void add_to_key(buffer *key, kiln_hash content, bool starts_module) {
    buf_format(key, "%c%s", starts_module ? '/' : ',', kiln_hash_hex(content).text);
}

static void list_earlier_blocks(compressor *state, const kiln_view *view) {
    if (view->version != KILN_PACK_VERSION ||
        kiln_view_header(view)->level != state->options->level)
        return;
    for (uint32_t b = 0; b < kiln_view_count(view, KILN_TABLE_BLOCKS); b++) {
        const kiln_block_record *record = kiln_view_block(view, b);
        buffer key = {0};
        uint32_t previous = KILN_NONE;
        for (uint32_t i = 0; i < record->member_count; i++) {
            const kiln_image_record *member =
                kiln_view_image(view, kiln_view_member(view, record->first_member + i)->image);
            add_to_key(&key, member->content_hash, member->module != previous);
            previous = member->module;
        }
        stored_block *block = NEW(stored_block);
        *block = (stored_block){.stored = {view->bytes + record->offset, record->stored_size},
                                .hash = record->stored_hash,
                                .codec = (kiln_codec_id)record->codec,
                                .count = record->member_count};
        map_put(&state->earlier, key.data, block);
    }
}

static void assign(image_list images, const stored_block *block) {
    EACH(i, images) {
        images.at[i]->block = block;
        images.at[i]->position = (uint32_t)i;
        images.at[i]->record.codec = (uint8_t)block->codec;
    }
}

static bool reuse(const compressor *state, image_list images) {
    buffer key = {0};
    EACH(i, images)
        add_to_key(&key, images.at[i]->record.content_hash,
                   !i || images.at[i]->module != images.at[i - 1]->module);
    const stored_block *found = map_get(&state->earlier, buf_str(&key));
    mem_free(key.data);
    if (!found ||
        !kiln_hash_equal(found->hash, kiln_hash_bytes(found->stored.data, found->stored.size)))
        return false;
    stored_block *copy = NEW(stored_block); /* two groups may have the same block */
    *copy = *found;
    assign(images, copy);
    return true;
}

/* ---- Coding one block ---- */

static bool decodes_exactly(kiln_codec_id codec, span stored, const block_input *inputs,
                            size_t count) {
    kiln_block_output *outputs = mem_alloc(count * sizeof *outputs);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        outputs[i] = (kiln_block_output){
            .bytes = mem_resize(NULL, inputs[i].size + KILN_BLOCK_SLACK), .size = inputs[i].size};
        total += inputs[i].size;
    }
    /* A reader takes a larger ratio for a sign of damage. */
    bool exact = total / KILN_MAX_EXPANSION <= stored.size && stored.size <= UINT32_MAX &&
                 kiln_codec_find(codec)->decode((const uint8_t *)stored.data, stored.size, outputs,
                                                count) == KILN_OK;
    for (size_t i = 0; i < count; i++) {
        exact = exact && memcmp(outputs[i].bytes, inputs[i].bytes, inputs[i].size) == 0;
        mem_free(outputs[i].bytes);
    }
    mem_free(outputs);
    return exact;
}

static bool try_encoding(const encoding *method, image_list images, block_input *inputs) {
    uint8_t *bytes;
    size_t size;
    EACH(i, images)
        inputs[i].module =
            i ? inputs[i - 1].module + (images.at[i]->module != images.at[i - 1]->module) : 0;
    if (!method->encode(inputs, images.count, &bytes, &size))
        return false;
    span stored = {(const char *)bytes, size};
    bool exact = decodes_exactly(method->codec, stored, inputs, images.count);
    if (exact) {
        stored_block *block = NEW(stored_block);
        *block = (stored_block){.stored = {span_str(stored), size},
                                .hash = kiln_hash_bytes(bytes, size),
                                .codec = method->codec,
                                .count = (uint32_t)images.count};
        assign(images, block);
    }
    free(bytes);
    return exact;
}

/* Halves a block that fails until the image at fault is alone, and gives that a plainer codec. */
static bool encode(const encoding *method, image_list images, block_input *inputs) {
    errno = 0;
    if (try_encoding(method, images, inputs))
        return true;
    /* A pack's bytes must not depend on how much memory there was. */
    if (errno == ENOMEM)
        return FAIL("%s: out of memory while compressing it", images.at[0]->origin);
    if (images.count > 1) {
        size_t half = images.count / 2;
        return encode(method, (image_list){images.at, half}, inputs) &&
               encode(method, (image_list){images.at + half, images.count - half}, inputs + half);
    }
    if (method->fallback)
        return encode(method->fallback, images, inputs);
    return FAIL("%s: no codec can store it", images.at[0]->origin);
}

static bool load(const image *from, block_input *out) {
    char *bytes = mem_resize(NULL, (size_t)from->record.size + KILN_BLOCK_SLACK);
    *out = (block_input){.bytes = (const uint8_t *)bytes, .size = from->record.size};
    if (from->read)
        TRY(from->read(from, bytes));
    else
        memcpy(bytes, from->bytes.data, out->size);
    bytes[out->size] = 0;
    if (!kiln_hash_equal(from->record.content_hash, kiln_hash_bytes(bytes, out->size)))
        return FAIL("%s: it changed while kiln was reading it; try again", from->origin);
    return true;
}

static bool code_block(const planned_block *block) {
    block_input *inputs = mem_alloc(block->images.count * sizeof *inputs);
    bool ok = true;
    for (size_t i = 0; ok && i < block->images.count; i++)
        ok = load(block->images.at[i], &inputs[i]);
    ok = ok && encode(block->method, block->images, inputs);
    EACH(i, block->images)
        mem_free((void *)inputs[i].bytes);
    mem_free(inputs);
    return ok;
}

/* ---- All the blocks ---- */

static void begin(compressor *state, uint64_t bytes) {
    pthread_mutex_lock(&state->lock);
    while (state->under_way && state->under_way + bytes > MOST_BYTES_UNDER_WAY)
        pthread_cond_wait(&state->finished, &state->lock);
    state->under_way += bytes;
    pthread_mutex_unlock(&state->lock);
}

static void finish(compressor *state, uint64_t bytes) {
    pthread_mutex_lock(&state->lock);
    state->under_way -= bytes;
    state->done += bytes;
    if (state->options->progress)
        state->options->progress(state->options->progress_context, state->done, state->total);
    pthread_cond_broadcast(&state->finished);
    pthread_mutex_unlock(&state->lock);
}

static bool run_block(void *context, size_t index) {
    compressor *state = context;
    const planned_block *block = &state->plan.blocks.at[index];
    begin(state, block->bytes);
    bool ok = reuse(state, block->images) || code_block(block);
    finish(state, block->bytes);
    return ok;
}

/* The small blocks then fill the cores to the end. */
static int largest_first(const void *left, const void *right) {
    uint64_t a = ((const planned_block *)left)->bytes, b = ((const planned_block *)right)->bytes;
    return (a < b) - (a > b);
}

bool library_compress(library *lib, const compress_options *options) {
    pack_enable_decoders();
    library_number_images(lib);
    compressor state = {.options = options,
                        .plan =
                            blocks_plan(lib, options->groups, level_settings_of(options->level)),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .finished = PTHREAD_COND_INITIALIZER};
    EACH(i, options->earlier)
        list_earlier_blocks(&state, options->earlier.at[i]);
    EACH(i, state.plan.blocks)
        state.total += state.plan.blocks.at[i].bytes;
    SORT(state.plan.blocks, largest_first);
    TRY(parallel_each(state.plan.blocks.count, run_block, &state));
    EACH(i, state.plan.duplicates) {
        duplicate same = state.plan.duplicates.at[i];
        same.copy->block = same.original->block;
        same.copy->position = same.original->position;
        same.copy->record.codec = same.original->record.codec;
    }
    lib->level = options->level;
    return true;
}
