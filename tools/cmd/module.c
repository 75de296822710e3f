/* One source's images, compressed together into a small pack, with its merged types beside it.
 * Compression is the slow part of packing, and here it runs in parallel and only on what changed.
 */
#include "step.h"

#include "image/image.h"

typedef struct {
    const arguments *given;
    module *made;
    buffer inputs; /* hashes of all that was read */
    strings matched;
    map declared;
} gathering;

static void note_input(gathering *state, span bytes) {
    kiln_hash hash = kiln_hash_bytes(bytes.data, bytes.size);
    buf_add(&state->inputs, &hash, sizeof hash);
}

static void add_signatures(gathering *state, signatures list) {
    EACH(i, list) {
        PUSH(state->made->types, list.at[i]);
        map_tally(&state->declared, list.at[i]->key);
    }
}

/* The types step compiles for one target of each vendor. A kernel under `#if __CUDA_ARCH__` may
 * exist only for another, and then that one is compiled too. */
static bool declare_missing(gathering *state, const image *built, const char *path) {
    bool missing = false;
    EACH(i, built->kernels)
        missing = missing || !map_count(&state->declared,
                                        name_of_symbol(built->kernels.at[i].symbol).signature);
    if (!missing)
        return true;
    const char *root = path_folder(option_value(state->given, "--recipe"));
    const char *folder = path + strlen(root) + 1;
    job step;
    signatures found = {0};
    TRY(step_open(state->given,
                  str_format("%s/%.*s/front.recipe", root, (int)strcspn(folder, "/"), folder),
                  &step));
    TRY(step_declare(&step,
                     str_format("%.*s%s", (int)(strlen(path) - strlen("image")), path,
                                toolchain_of(step.target.vendor)->ir_extension),
                     &found) ||
        step_blame(&step));
    add_signatures(state, found);
    return true;
}

static bool add_image(gathering *state, const char *path, bool prebuilt) {
    image *next;
    span notes;
    TRY(image_read(path, &next));
    next->origin = state->made->source;
    note_input(state, next->bytes);
    if (!prebuilt) {
        TRY(declare_missing(state, next, path) && file_read(str_format("%s.key", path), &notes));
        strings_add(&state->matched, record_values(record_parse(notes), "matched"));
    }
    /* A .ptx source is the same PTX whichever compute_ targets ask for it. */
    EACH(i, state->made->images)
        if (str_equal(kiln_target_name(&state->made->images.at[i]->target).text,
                      kiln_target_name(&next->target).text))
            return true;
    PUSH(state->made->images, next);
    return true;
}

static bool gather(gathering *state) {
    strings inputs = state->given->operands;
    EACH(i, inputs) {
        signatures found = {0};
        TRY(!str_ends(inputs.at[i], ".types") || signatures_read(inputs.at[i], &found));
        add_signatures(state, found);
    }
    EACH(i, inputs)
        TRY(str_ends(inputs.at[i], ".types") || add_image(state, inputs.at[i], false));
    return inputs.count || add_image(state, state->made->source, true);
}

static bool run(const arguments *given) {
    const char *output = option_value(given, "--output");
    gathering state = {.given = given, .made = NEW(module)};
    library lib = {.name = "module", .abi = ""};
    records recipe;
    compression level;
    state.made->source = option_value(given, "--source");
    PUSH(lib.modules, state.made);
    TRY(recipe_load(option_value(given, "--recipe"), &recipe) &&
        compression_parse(record_value(recipe, "compress"), &level));
    TRY(gather(&state) &&
        file_write(str_format("%s.types", output), signatures_write(state.made->types)));

    buffer notes = {0}, contents = {0};
    record_write(&notes, "matched", state.matched);
    record_write(&state.inputs, record_value(recipe, "compress"), record_values(recipe, "kiln"));
    kiln_hash key = kiln_hash_bytes(state.inputs.data, state.inputs.size);
    span bytes;
    pieces pack;
    if (step_is_done(output, key))
        return file_read(output, &bytes) && step_finish(output, bytes, key, buf_span(&notes));
    TRY(library_name_modules(&lib) && library_resolve(&lib) && module_compress(state.made, level) &&
        library_write_pack(&lib, &pack));
    EACH(i, pack)
        buf_add(&contents, pack.at[i].data, pack.at[i].size);
    return step_finish(output, buf_span(&contents), key, buf_span(&notes));
}

const command module_command = {
    "module",
    STEP_USAGE " [IMAGE | TYPES]...",
    "Compress one source's images, unless they are unchanged",
    "With no IMAGE, the source is itself a finished image.\n\n" STEP_HELP,
    STEP_OPTIONS,
    0,
    SIZE_MAX,
    run,
    true};
