/* Decodes every image of a pack, each block once and several blocks at a time. */
#include "beside.h"
#include "members.h"
#include "parallel.h"

#include <stdlib.h>

enum { BATCH_BLOCKS = 256, BATCH_BYTES_A_CORE = 48 << 20 };

typedef struct {
    uint32_t image; /* its number in the pack that was asked about */
    uint32_t member;
    kiln_location place;
} request;

/* The requests that one block serves. */
typedef struct {
    const request *first, *end;
    const kiln_block_record *block;
    kiln_block_output *outputs;
    kiln_status status;
} job;

/* A pack's own images come first, and then those of each side file. */
static int by_place(const void *left, const void *right) {
    const request *a = left, *b = right;
    int order = strcmp(a->place.path ? a->place.path : "", b->place.path ? b->place.path : "");
    if (order)
        return order;
    if (a->member != b->member)
        return a->member < b->member ? -1 : 1;
    return a->image < b->image ? -1 : 1;
}

static const kiln_block_record *block_of(const request *wanted) {
    const kiln_view *view = wanted->place.view;
    return kiln_view_block(view, kiln_view_member(view, wanted->member)->block);
}

static kiln_status decode_job(job *work) {
    const kiln_view *view = work->first->place.view;
    if (!work->outputs)
        work->outputs = kiln_members_list(view, work->block);
    if (!work->outputs)
        return KILN_NO_MEMORY();
    for (const request *next = work->first; next < work->end; next++) {
        kiln_block_output *output = &work->outputs[next->member - work->block->first_member];
        if (!output->bytes)
            output->bytes = malloc(output->size + KILN_BLOCK_SLACK);
        if (!output->bytes)
            return KILN_NO_MEMORY();
    }
    return kiln_members_decode(view, work->block, work->outputs);
}

static void run_job(void *context, size_t index) {
    job *jobs = context;
    jobs[index].status = decode_job(&jobs[index]);
}

static kiln_status visit_job(job *work, kiln_image_visitor *visit, void *context) {
    /* A message stays with the thread that made it, so a failure is made again on this one. */
    if (work->status != KILN_OK)
        KILN_TRY(kiln_location_blame(&work->first->place, decode_job(work)));
    for (const request *next = work->first; visit && next < work->end; next++)
        KILN_TRY(visit(context, next->image,
                       work->outputs[next->member - work->block->first_member].bytes));
    return KILN_OK;
}

/* Moves *next past the requests that the jobs serve, and returns how many jobs there are. */
static size_t plan_batch(const request **next, const request *end, job jobs[BATCH_BLOCKS]) {
    uint64_t bytes = 0, most = (uint64_t)kiln_parallel_cores() * BATCH_BYTES_A_CORE;
    size_t count = 0;
    while (*next < end && count < BATCH_BLOCKS && bytes < most) {
        job *work = &jobs[count++];
        *work = (job){.first = *next, .block = block_of(*next)};
        for (; *next < end && block_of(*next) == work->block; ++*next)
            bytes += kiln_view_image((*next)->place.view, (*next)->place.image)->size;
        work->end = *next;
    }
    return count;
}

static kiln_status serve(const request *next, const request *end, kiln_image_visitor *visit,
                         void *context) {
    kiln_status status = KILN_OK;
    while (status == KILN_OK && next < end) {
        job jobs[BATCH_BLOCKS];
        size_t count = plan_batch(&next, end, jobs);
        kiln_parallel(count, run_job, jobs);
        for (size_t i = 0; i < count; i++) {
            if (status == KILN_OK)
                status = visit_job(&jobs[i], visit, context);
            kiln_members_free(jobs[i].block, jobs[i].outputs);
        }
    }
    return status;
}

static kiln_status list_requests(kiln_view *view, request *out, size_t *count) {
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        if (kiln_beside_missing(view, i))
            continue;
        request *next = &out[(*count)++];
        KILN_TRY(kiln_view_locate(view, i, &next->place));
        next->image = i;
        next->member = kiln_view_image(next->place.view, next->place.image)->member;
    }
    qsort(out, *count, sizeof *out, by_place);
    return KILN_OK;
}

kiln_status kiln_view_decode_all(kiln_view *view, kiln_image_visitor *visit, void *context) {
    request *requests =
        calloc((size_t)kiln_view_count(view, KILN_TABLE_IMAGES) + 1, sizeof *requests);
    if (!requests)
        return KILN_NO_MEMORY();
    size_t count = 0;
    kiln_status status = list_requests(view, requests, &count);
    if (status == KILN_OK)
        status = serve(requests, requests + count, visit, context);
    free(requests);
    return status;
}

static bool has_stray_bytes(const kiln_view *view) {
    static const char padding[KILN_PACK_ALIGN];
    uint64_t end = view->index_end;
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_BLOCKS); i++) {
        const kiln_block_record *block = kiln_view_block(view, i);
        if (block->offset > end)
            return true;
        if (block->offset + block->stored_size > end)
            end = block->offset + block->stored_size;
    }
    return view->size - end >= sizeof padding ||
           memcmp(view->bytes + end, padding, view->size - end) != 0;
}

kiln_status kiln_view_verify_each(kiln_view *view, kiln_image_visitor *visit, void *context) {
    KILN_TRY(kiln_view_decode_all(view, visit, context));
    if (has_stray_bytes(view))
        return KILN_FAIL(KILN_ERROR_DAMAGED,
                         "library '%s' is damaged: it has bytes that belong to no image",
                         view->name);
    return KILN_OK;
}
