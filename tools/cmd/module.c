/* One source's images, compressed together into a small pack, with its merged types beside it.
 * Compression is the slow part of packing, and here it runs in parallel and only on what changed.
 */
#include "step.h"

#include "beside_step.h"
#include "image/image.h"
#include "image/import.h"

typedef struct {
    const arguments *given;
    const char *source;
    library lib; /* a module for each part */
    signatures types;
    buffer inputs; /* hashes of all that was read */
    strings matched;
    map declared;
} gathering;

static void add_signatures(gathering *state, signatures list) {
    EACH(i, list) {
        PUSH(state->types, list.at[i]);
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
    /* `path` is <root>/<target>/<file>.image, and its IR is <root>/<leader>/<file>.<extension>. */
    const char *root = path_folder(option_value(state->given, "--recipe"));
    const char *file = path + strlen(root) + 1;
    file += strcspn(file, "/");
    records recipe;
    job step;
    signatures found = {0};
    TRY(recipe_load(str_format("%s/assemble.recipe", str_slice(path, file)), &recipe));
    strings leader = record_values(recipe, "leader");
    const char *folder = str_format("%s/%s", root, leader.count == 2 ? leader.at[1] : "");
    TRY(step_open(state->given, str_format("%s/front.recipe", folder), &step));
    const char *ir_path = str_format("%s%.*s%s", folder, (int)(strlen(file) - strlen("image")),
                                     file, toolchain_of(step.target.vendor)->ir_extension);
    TRY(step_declare(&step, ir_path, &found) || step_blame(&step));
    add_signatures(state, found);
    return true;
}

static void add_image(gathering *state, size_t part, image *next) {
    if (part == state->lib.modules.count) {
        module *added = NEW(module);
        *added = (module){.source = state->source,
                          .part = part ? str_format("-part%zu", part + 1) : NULL};
        PUSH(state->lib.modules, added);
    }
    module *into = state->lib.modules.at[part];
    buf_add(&state->inputs, &next->record.content_hash, sizeof next->record.content_hash);
    /* A .ptx source is the same PTX whichever compute_ targets ask for it. */
    EACH(i, into->images)
        if (str_equal(kiln_target_name(&into->images.at[i]->target).text,
                      kiln_target_name(&next->target).text))
            return;
    PUSH(into->images, next);
}

static bool add_assembled(gathering *state, const char *path) {
    pieces parts = {0};
    TRY(step_read_parts(path, &parts));
    strings_add(&state->matched, step_matched(path));
    EACH(i, parts) {
        image *next = NEW(image);
        TRY(image_parse(state->source, parts.at[i], next) && declare_missing(state, next, path));
        add_image(state, i, next);
    }
    return true;
}

static bool add_prebuilt(gathering *state) {
    imported found = {0};
    TRY(import_file(state->source, NULL, &found));
    EACH(m, found) {
        PUSH(state->lib.modules, found.at[m]);
        record_write(&state->inputs, "part", STRINGS(found.at[m]->part));
        EACH(i, found.at[m]->images)
            buf_add(&state->inputs, &found.at[m]->images.at[i]->record.content_hash,
                    sizeof(kiln_hash));
    }
    return true;
}

static bool gather(gathering *state) {
    strings inputs = state->given->operands;
    if (inputs.count == 0)
        return add_prebuilt(state);
    EACH(i, inputs) {
        signatures found = {0};
        TRY(!str_ends(inputs.at[i], ".types") || signatures_read(inputs.at[i], &found));
        add_signatures(state, found);
    }
    EACH(i, inputs)
        TRY(str_ends(inputs.at[i], ".types") || add_assembled(state, inputs.at[i]));
    return true;
}

static bool run(const arguments *given) {
    const char *output = option_value(given, "--output");
    gathering state = {.given = given,
                       .source = option_value(given, "--source"),
                       .lib = {.name = "module", .abi = ""}};
    records recipe;
    compression level;
    TRY(recipe_load(option_value(given, "--recipe"), &recipe) &&
        compression_parse(record_value(recipe, "compress"), &level));
    TRY(gather(&state) &&
        file_write(str_format("%s.types", output), signatures_write(state.types)));

    buffer notes = {0}, contents = {0};
    record_write(&notes, "matched", state.matched);
    record_write(&state.inputs, record_value(recipe, "compress"), record_values(recipe, "kiln"));
    record_write(&state.inputs, "beside", record_values(recipe, "beside"));
    kiln_hash key = kiln_hash_bytes(state.inputs.data, state.inputs.size);
    span bytes;
    pieces pack;
    if (step_is_done(output, key, &bytes))
        return step_finish(output, bytes, key, buf_span(&notes));
    TRY(library_name_modules(&state.lib) && library_resolve(&state.lib));
    EACH(i, state.lib.modules)
        TRY(beside_compress(recipe, state.lib.modules.at[i], level));
    TRY(library_write_pack(&state.lib, &pack));
    EACH(i, pack)
        buf_add(&contents, pack.at[i].data, pack.at[i].size);
    return step_finish(output, buf_span(&contents), key, buf_span(&notes));
}

const command module_command = {
    "module",
    STEP_USAGE " [IMAGE | TYPES]...",
    "Compress one source's images, unless they are unchanged",
    "With no IMAGE, the source is a finished image, or holds some.\n\n" STEP_HELP,
    STEP_OPTIONS,
    0,
    SIZE_MAX,
    run,
    true};
