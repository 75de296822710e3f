/* The images' kernels go into a pack that has one byte in place of each image. Its index then
 * answers every question about kernels and devices by the same rules as a real pack's does. */
#include "survey.h"

#include "compress.h"
#include "pieces.h"

typedef struct {
    image_facts facts;
    const char *problem; /* why its kernels are unknown, or NULL */
} surveyed_image;

typedef struct {
    const vendor_code *code;
    surveyed_image *images; /* as in `code` */
} survey;

static bool survey_image(void *context, size_t index, span bytes) {
    const survey *state = context;
    const vendor_image *source = &state->code->images.at[index];
    surveyed_image *out = &state->images[index];
    if (source->foreign)
        return true;
    const char *origin = vendor_image_label(source);
    if (!measure_image(origin, bytes, &out->facts)) {
        out->problem = str_format("%s", fail_message());
        kiln_hash hash = kiln_hash_bytes(bytes.data, bytes.size);
        out->facts.parsed = (image){
            .origin = origin,
            .record = {.size = (uint32_t)bytes.size, .fingerprint = hash, .content_hash = hash}};
    }
    return true;
}

static image *stand_in_for(const survey *state, size_t index) {
    image *made = NEW(image);
    *made = state->images[index].facts.parsed;
    made->target = state->code->images.at[index].target; /* the runtime goes by the container */
    made->bytes = (span){mem_alloc(1 + KILN_BLOCK_SLACK), 1};
    made->record.size = 1;
    made->record.content_hash = kiln_hash_bytes(made->bytes.data, made->bytes.size);
    return made;
}

static library gather(const survey *state) {
    library lib = {.name = "binary", .abi = ""};
    module *last = NULL;
    EACH(i, state->code->images) {
        const vendor_image *source = &state->code->images.at[i];
        if (source->foreign)
            continue;
        if (!last || !str_equal(last->name, source->module)) {
            last = NEW(module);
            *last = (module){.source = source->module, .name = source->module, .prebuilt = true};
            PUSH(lib.modules, last);
        }
        PUSH(last->images, stand_in_for(state, i));
    }
    return lib;
}

/* nvcc lets a kernel's parameters differ between targets, which no library of kiln's may. */
static void forget_parameters(const survey *state) {
    EACH(i, state->code->images)
        EACH(k, state->images[i].facts.parsed.kernels)
            state->images[i].facts.parsed.kernels.at[k].params.count = 0;
}

static bool make_index(const survey *state, kiln_view **out) {
    library lib = gather(state);
    if (!library_resolve(&lib)) {
        forget_parameters(state);
        lib = gather(state);
        TRY(library_resolve(&lib));
    }
    pieces contents;
    TRY(library_compress(&lib, &(compress_options){.level = COMPRESS_NONE}));
    TRY(library_write_pack(&lib, &contents));
    span pack = pieces_join(contents);
    if (pack_open_view(pack.data, pack.size, out) != KILN_OK)
        return FAIL("%s", kiln_last_error());
    return true;
}

static void describe(report_image *out, const vendor_image *source, const surveyed_image *found) {
    kiln_image_record *record = NEW(kiln_image_record);
    *record = *out->record;
    record->size = found->facts.parsed.record.size;
    record->content_hash = found->facts.parsed.record.content_hash;
    record->stored_size = (uint32_t)source->stored_bytes;
    record->offset = 0;
    out->record = out->stored = record;
    out->twin = NULL;
    out->stored_bytes = source->stored_bytes;
    out->file = source->file;
    out->problem = found->problem;
    report_take_facts(out, &found->facts);
}

bool survey_binary(const vendor_code *code, report **out) {
    survey state = {.code = code, .images = mem_alloc(code->images.count * sizeof *state.images)};
    kiln_view *index;
    TRY(vendor_code_visit(code, survey_image, &state));
    TRY(make_index(&state, &index));
    report *made = *out = report_open(index);
    made->name = code->name;
    made->binary = code;
    made->size = code->bytes.size + code->beside_bytes;
    made->index_bytes = code->pack ? code->pack->index_end : 0;
    size_t next = 0;
    EACH(i, code->images)
        if (!code->images.at[i].foreign)
            describe(&made->images.at[next++], &code->images.at[i], &state.images[i]);
    return true;
}
