/* Joins a library's modules into its pack, header and archive. Each is replaced only if it differs,
 * so host code is recompiled only for a new interface, and relinked only for new images. */
#include "step.h"

#include "archive.h"
#include "assertions.h"
#include "beside_step.h"
#include "bindings.h"
#include "compress.h"
#include "import.h"
#include "tuning.h"

#include <stdio.h>

typedef struct {
    library lib;
    records recipe;
    strings matched;
    bool rewritten; /* some image went through the rewriter */
} joining;

static signatures types_for(signatures all, const module *owner) {
    const char *prefix = str_format("%s" STEP_OWNER_MARK, owner->name);
    signatures own = {0};
    EACH(i, all) {
        if (str_starts(all.at[i]->key, prefix)) {
            all.at[i]->key += strlen(prefix);
            PUSH(own, all.at[i]);
        }
    }
    return own.count ? own : all;
}

static bool add_module(joining *state, const char *source, const char *path) {
    packs found = {0};
    TRY(packs_read(path, &found));
    size_t index = state->lib.modules.count;
    library_add_pack(&state->lib, found.at[0], source);
    signatures types = {0};
    TRY(signatures_read(str_format("%s.types", path), &types));
    records notes = step_notes(path);
    const char *variant = record_value(notes, "variant");
    bool folder = file_is_folder(source);
    for (size_t m = index; m < state->lib.modules.count; m++) {
        module *added = state->lib.modules.at[m];
        added->source = folder ? str_format("%s/%s.json", source, added->name) : source;
        added->part = added->name + strnlen(added->name, strlen(module_stem(added->source)));
        if (*variant)
            PUSH(added->variants, (module_variant){variant, index});
        added->prebuilt = import_takes(added->source);
        added->types = types_for(types, added);
        EACH(i, added->images)
            state->rewritten =
                state->rewritten || toolchain_reads_ir(added->images.at[i]->target.vendor);
    }
    strings_add(&state->matched, record_values(notes, "matched"));
    return assertions_check_caps(state->recipe, found.at[0],
                                 *variant ? str_format("%s (%s)", source, variant) : source,
                                 &state->matched);
}

static bool check_exports(const joining *state, strings globs) {
    EACH(i, globs)
        if (state->rewritten && !strings_have(state->matched, globs.at[i]))
            return FAIL("%s.exports: the pattern '%s' matches no symbol that can be exported in "
                        "any source; check its spelling, and that a kernel uses the symbol, since "
                        "compilers drop unused ones",
                        state->lib.name, globs.at[i]);
    return true;
}

static bool apply_tuning(library *lib, records recipe) {
    strings paths = record_values(recipe, "tuning"), absent = record_values(recipe, "untuned"),
            stale = {0};
    /* The first build is what the tuning program needs. */
    EACH(i, absent)
        fprintf(stderr, "kiln: %s.tuning: %s does not exist; `kiln tune` writes it\n", lib->name,
                absent.at[i]);
    EACH(i, paths)
        TRY(library_apply_tuning(lib, paths.at[i], &stale));
    const char *report =
        stale.count ? str_format("%s; run `kiln tune` again", str_join(stale, "\nkiln: ")) : NULL;
    if (report && *record_value(recipe, "werror"))
        return FAIL("%s, on a build with `make %s.werror=`", report, lib->name);
    if (report)
        fprintf(stderr, "kiln: %s\n", report);
    /* A variant that has not been measured may be the best. */
    if (!report && *record_value(recipe, "prune"))
        library_prune(lib);
    return true;
}

static bool combine(library *lib, records recipe) {
    library_share_variants(lib);
    return library_name_modules(lib) && library_resolve(lib) && apply_tuning(lib, recipe);
}

/* What the step's output holds. Another kiln may code the same images otherwise, and a rebuild must
 * give the bytes that a clean build gives. */
static span writer_stamp(records recipe) {
    return str_span(str_format(
        "%s\n", kiln_hash_hex(step_hash((kiln_hash){{0}}, recipe, STRINGS("kiln"))).text));
}

/* The last build's packs have most of the blocks ready. One that cannot be read is only no help. */
static void find_earlier_packs(const library *lib, const char *folder, const char *side_list,
                               compress_options *options) {
    strings paths = {0};
    PUSH(paths, str_format("%s/%s.kiln", folder, lib->name));
    beside_earlier_files(folder, side_list, &paths);
    EACH(i, paths) {
        span bytes;
        kiln_view *view;
        if (file_read(paths.at[i], &bytes) &&
            pack_open_view(bytes.data, bytes.size, &view) == KILN_OK)
            PUSH(options->earlier, view);
    }
}

static bool write_pack(library *lib, records recipe, const arguments *given, pieces *out) {
    const char *folder = option_value(given, "--folder"), *level = record_value(recipe, "compress");
    const char *side_list = str_format("%s/beside.list", path_folder(given->operands.at[0]));
    compress_options options = {.level = COMPRESS_DEFAULT};
    span stamp;
    if (*level)
        TRY(compression_parse(level, &options.level));
    TRY(beside_groups(recipe, &options.groups));
    if (file_read(option_value(given, "--output"), &stamp) &&
        span_equal(stamp, writer_stamp(recipe)))
        find_earlier_packs(lib, folder, side_list, &options);
    TRY(library_compress(lib, &options));
    TRY(beside_write(recipe, lib, folder, side_list));
    TRY(library_write_pack(lib, out));
    return library_check_archive(lib, *out);
}

static bool embed(const arguments *given) {
    const char *folder = option_value(given, "--folder");
    records recipe;
    span list;
    TRY(recipe_load(option_value(given, "--recipe"), &recipe) &&
        file_read(given->operands.at[0], &list));
    joining state = {.lib = {.name = record_value(recipe, "library"),
                             .abi = record_value(recipe, "abi"),
                             .config = record_values(recipe, "config")},
                     .recipe = recipe};
    library *lib = &state.lib;
    TRY(platform_parse(record_value(recipe, "platform"), &lib->platform));
    strings words = str_split(list.data, " \t\r\n");
    for (size_t i = 0; i + 1 < words.count; i += 2)
        TRY(add_module(&state, words.at[i], words.at[i + 1]));
    pieces pack;
    TRY(check_exports(&state, record_values(recipe, "exports")));
    TRY(assertions_check_matched(recipe, state.matched));
    if (!combine(lib, recipe) || !write_pack(lib, recipe, given, &pack))
        return FAIL_IN(str_format("library '%s'", lib->name));
    TRY(file_update_pieces(str_format("%s/%s.kiln", folder, lib->name), pack));
    TRY(file_update_pieces(str_format("%s/lib%s.a", folder, lib->name),
                           library_write_archive(lib, pack)));
    TRY(library_write_bindings(lib, folder, *record_value(recipe, "linkable")));
    return file_write(option_value(given, "--output"), writer_stamp(recipe));
}

static bool run(const arguments *given) {
    return track_step(STEP_EMBED, given, embed);
}

static const command_option embed_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "STAMP",
     .required = true,
     .help = "the file that marks the step as done"},
    {.name = "recipe",
     .value = "FILE",
     .required = true,
     .help = "the recipe that `kiln configure` wrote"},
    {.name = "folder",
     .value = "DIR",
     .required = true,
     .help = "the folder for the pack, header and archive"},
    TRACKING_OPTIONS,
    {0},
};

const command embed_command = {
    .name = "embed",
    .usage = "--recipe FILE --folder DIR -o STAMP LIST",
    .summary = "Write a library's pack, header and archive",
    .description = "LIST holds pairs of words: a source, and what `kiln module` made of it.\n",
    .options = embed_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
