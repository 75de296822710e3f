/* One source's images in a small pack, with its merged types beside it. The embed step codes them
 * for good, along with other sources' images. */
#include "step.h"

#include "by_target.h"
#include "compress.h"
#include "image.h"
#include "inputs.h"
#include "metallib.h"
#include "triton.h"
#include "variants.h"

typedef struct {
    const arguments *given;
    const char *source, *variant_part;
    library lib; /* a module for each part */
    signatures types;
    map parts;
    strings matched;
    map declared; /* the kernels that have signatures, and the IR files that gave them */
} gathering;

static void add_signatures(gathering *state, signatures list) {
    EACH(i, list) {
        PUSH(state->types, list.at[i]);
        map_tally(&state->declared, list.at[i]->key);
    }
}

static bool lacks_signatures(const gathering *state, const image *built) {
    EACH(i, built->kernels)
        if (!map_count(&state->declared, name_of_symbol(built->kernels.at[i].symbol).signature))
            return true;
    return false;
}

static bool may_have_other_types(const gathering *state, const char *ir_path) {
    step_inputs read = inputs_read_file(inputs_path(ir_path));
    strings files = {0};
    EACH(i, read.all)
        if (read.all.at[i].kind == INPUT_FILE && !str_ends(read.all.at[i].path, ".recipe"))
            PUSH(files, read.all.at[i].path);
    return types_may_differ_by_target(state->types, state->source, files);
}

/* The types step compiles for one target of each vendor. Under `#if __CUDA_ARCH__`, another may
 * have further kernels or other types, and then that one is compiled too. */
static bool declare_missing(gathering *state, const image *built, const char *path) {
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
    const char *stem = str_format("%s%.*s", folder, (int)(strlen(file) - strlen("image")), file);
    const char *ir_path =
        str_format("%s%s", stem, toolchain_of(built->target.vendor)->ir_extension);
    bool is_new = !strings_have(state->given->operands, str_format("%stypes", stem)) &&
                  map_tally(&state->declared, ir_path) == 1;
    if (!lacks_signatures(state, built) && !(is_new && may_have_other_types(state, ir_path)))
        return true;
    TRY(step_open(state->given, str_format("%s/front.recipe", folder), &step));
    TRY(step_declare(&step, ir_path, &found) || step_blame(&step));
    add_signatures(state, found);
    return true;
}

static module *module_for(gathering *state, const char *own_part) {
    const char *part = str_format("%s%s", state->variant_part, own_part);
    module *found = map_get(&state->parts, part);
    if (!found) {
        found = NEW(module);
        *found = (module){.source = state->source, .part = part};
        map_put(&state->parts, part, found);
        PUSH(state->lib.modules, found);
    }
    return found;
}

/* A .ptx source is the same PTX whichever compute_ targets ask for it, and Triton builds sm_90a for
 * sm_90 too. */
static void add_image(module *into, image *next) {
    EACH(i, into->images)
        if (str_equal(kiln_target_name(&into->images.at[i]->target).text,
                      kiln_target_name(&next->target).text))
            return;
    PUSH(into->images, next);
}

static bool add_assembled(gathering *state, const char *path) {
    pieces parts = {0};
    records notes = step_notes(path);
    TRY(step_read_blobs(path, &parts));
    strings_add(&state->matched, record_values(notes, "matched"));
    EACH(i, parts) {
        image *next = NEW(image);
        TRY(image_parse(state->source, parts.at[i], next));
        TRY(*record_value(notes, "linked") || declare_missing(state, next, path));
        add_image(module_for(state, i ? str_format("-part%zu", i + 1) : ""), next);
    }
    return true;
}

/* Triton compiles each kernel apart, so where there are several, each names its module. */
static bool add_triton(gathering *state, const char *path) {
    enum { PARTS_OF_A_KERNEL = 3 };
    pieces parts = {0};
    TRY(step_read_blobs(path, &parts));
    for (size_t i = 0; i + PARTS_OF_A_KERNEL <= parts.count; i += PARTS_OF_A_KERNEL) {
        module found;
        const char *hash;
        TRY(triton_read(
            &(triton_kernel){state->source, parts.at[i], parts.at[i + 1], parts.at[i + 2]}, &found,
            &hash));
        module *into =
            module_for(state, parts.count > PARTS_OF_A_KERNEL
                                  ? str_format("-%s", found.images.at[0]->kernels.at[0].symbol)
                                  : "");
        add_image(into, found.images.at[0]);
        into->types = found.types;
    }
    return true;
}

static bool add_prebuilt(gathering *state) {
    imported found = {0};
    strings read = {0};
    bool triton = triton_takes(state->source);
    TRY(triton ? triton_import(state->source, &found, &read)
               : import_file(state->source, NULL, &found));
    EACH(m, found)
        PUSH(state->lib.modules, found.at[m]);
    track_files(read);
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
    EACH(i, inputs) {
        TRY(!str_ends(inputs.at[i], ".image") || add_assembled(state, inputs.at[i]));
        TRY(!str_ends(inputs.at[i], ".triton") || add_triton(state, inputs.at[i]));
    }
    return true;
}

/* Two modules from Triton may each have another kernel under one name. */
static span write_types(const gathering *state) {
    signatures all = {0};
    EACH(i, state->types)
        PUSH(all, state->types.at[i]);
    EACH(m, state->lib.modules) {
        const module *owner = state->lib.modules.at[m];
        EACH(i, owner->types) {
            signature *copy = NEW(signature);
            *copy = *owner->types.at[i];
            copy->key = str_format("%s" STEP_OWNER_MARK "%s", owner->name, copy->key);
            PUSH(all, copy);
        }
    }
    return signatures_write(all);
}

/* All that the pack is made from. */
static kiln_hash key_of(const library *lib, records recipe) {
    buffer inputs = {0};
    EACH(m, lib->modules) {
        record_write(&inputs, "module", STRINGS(lib->modules.at[m]->name));
        EACH(i, lib->modules.at[m]->images) {
            const image *next = lib->modules.at[m]->images.at[i];
            buf_add(&inputs, &next->record, sizeof next->record);
            EACH(k, next->kernels) {
                const launch_traits *traits = next->kernels.at[k].traits;
                if (!traits)
                    continue;
                buf_add(&inputs, &traits->record, sizeof traits->record);
                buf_add(&inputs, traits->rules.at, traits->rules.count * sizeof *traits->rules.at);
                buf_text(&inputs, traits->hidden);
            }
        }
    }
    return step_hash(kiln_hash_bytes(inputs.data, inputs.size), recipe, STRINGS("kiln"));
}

static void mark_limited(const library *lib) {
    EACH(m, lib->modules)
        EACH(i, lib->modules.at[m]->images)
            lib->modules.at[m]->images.at[i]->record.flags |= KILN_IMAGE_LIMITED;
}

static bool make_module(const arguments *given) {
    const char *output = option_value(given, "--output");
    const char *variant = str_join(variant_of_label(option_value(given, "--variant")), ",");
    gathering state = {.given = given,
                       .variant_part = variant_part(variant),
                       .source = option_value(given, "--source"),
                       .lib = {.name = "module", .abi = ""}};
    records recipe;
    TRY(recipe_load(option_value(given, "--recipe"), &recipe));
    TRY(gather(&state) && metallib_declare(&state.lib, &state.types) &&
        library_name_modules(&state.lib));
    TRY(file_write(str_format("%s.types", output), write_types(&state)));
    if (option_value(given, "--limited"))
        mark_limited(&state.lib);

    buffer notes = {0}, contents = {0};
    record_write(&notes, "matched", state.matched);
    record_write(&notes, "variant", STRINGS(variant));
    kiln_hash key = key_of(&state.lib, recipe);
    span bytes;
    pieces pack;
    if (step_is_done(output, key, &bytes))
        return step_finish(output, bytes, key, buf_span(&notes));
    TRY(library_resolve(&state.lib));
    TRY(library_compress(&state.lib, &(compress_options){.level = COMPRESS_FAST}));
    TRY(library_write_pack(&state.lib, &pack));
    EACH(i, pack)
        buf_add(&contents, pack.at[i].data, pack.at[i].size);
    return step_finish(output, buf_span(&contents), key, buf_span(&notes));
}

static bool run(const arguments *given) {
    return track_step(STEP_MODULE, given, make_module);
}

static const command_option module_options[] = {
    STEP_OPTIONS,
    {.name = "limited", .help = "it is meant for fewer targets than the library"},
    {0},
};

const command module_command = {
    .name = "module",
    .usage = STEP_USAGE " [IMAGE | TYPES]...",
    .summary = "Gather one source's images, unless they are unchanged",
    .description = "With no IMAGE, the source is a finished image, or holds some.\n",
    .options = module_options,
    .most_operands = SIZE_MAX,
    .run = run,
};
