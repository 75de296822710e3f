#include "command.h"

#include "image.h"
#include "operand.h"

#include <pthread.h>

/* The paths of a pack's or a binary's images, by their numbers. */
typedef struct {
    strings paths;
    kiln_view *view;
    pthread_mutex_t lock;
    bool failed; /* to write, which has set the message */
} extraction;

static const char *name_of_image(const char *stem, const kiln_target *target) {
    return str_format("%s.%s.%s", stem, kiln_target_name(target).text, image_extension(target));
}

static kiln_status write_from_pack(void *context, uint32_t index, const void *bytes) {
    extraction *state = context;
    span contents = {bytes, kiln_view_image(state->view, index)->size};
    state->failed = !packs_write_file(state->paths.at[index], contents);
    return state->failed ? KILN_ERROR_IO : KILN_OK;
}

static bool extract_library(const char *path, kiln_view *view, const char *folder, map *taken) {
    extraction state = {.view = view};
    packs_note_missing(view);
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *record = kiln_view_image(view, i);
        kiln_target target;
        kiln_target_parse(kiln_view_string(view, record->target), &target);
        const char *stem =
            packs_file_name(kiln_view_string(view, kiln_view_module(view, record->module)->name));
        while (map_tally(taken, name_of_image(stem, &target)) > 1)
            stem = str_format("%s-%s", stem, packs_file_name(view->name));
        PUSH(state.paths, str_format("%s/%s", folder, name_of_image(stem, &target)));
    }
    kiln_status status = kiln_view_decode_all(view, write_from_pack, &state);
    return !state.failed && packs_status(path, status);
}

static bool write_from_binary(void *context, size_t index, span bytes) {
    extraction *state = context;
    pthread_mutex_lock(&state->lock); /* for the list of temporary files */
    bool ok = packs_write_file(state->paths.at[index], bytes);
    pthread_mutex_unlock(&state->lock);
    return ok;
}

static bool extract_binary(const vendor_code *code, const char *folder, map *taken) {
    extraction state = {.lock = PTHREAD_MUTEX_INITIALIZER};
    EACH(i, code->images) {
        const vendor_image *next = &code->images.at[i];
        const char *first = str_format("%s/%s", folder, packs_file_name(next->module)), *path;
        const char *tail = next->foreign ? ".other.bin" : name_of_image("", &next->target);
        path = str_format("%s%s", first, tail);
        for (size_t n = 2; map_tally(taken, path) > 1; n++)
            path = str_format("%s-%zu%s", first, n, tail);
        PUSH(state.paths, path);
    }
    return vendor_code_visit(code, write_from_binary, &state);
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0], *folder = option_value(given, "--output");
    holdings found;
    map taken = {0};
    TRY(operand_read(path, &found));
    EACH(i, found.libraries)
        TRY(packs_status(path, kiln_view_verify(found.libraries.at[i])));
    EACH(i, found.binaries)
        if (!vendor_code_check(found.binaries.at[i]))
            return FAIL_IN(operand_label(path, found.binaries.at[i]));
    EACH(i, found.libraries)
        TRY(extract_library(path, found.libraries.at[i], folder, &taken));
    EACH(i, found.binaries) {
        const vendor_code *code = found.binaries.at[i];
        const char *place = folder;
        if (found.libraries.count + found.binaries.count > 1)
            place = str_format("%s/%s", folder, packs_file_name(code->name));
        TRY(extract_binary(code, place, &taken));
    }
    return true;
}

static const command_option extract_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .required = true,
     .help = "the folder to write to"},
    {0},
};

const command extract_command = {
    .name = "extract",
    .usage = "FILE -o DIR",
    .summary = "Write every image to a file, byte for byte as it was packed",
    .description =
        "The files are DIR/<module>.<target>.cubin, .hsaco, .ptx, .metallib or, for host, .so. If\n"
        "two packs have a module of the same name, the later pack's module is named\n"
        "<module>-<library>. The modules of a CUDA or HIP binary are numbered, and every binary\n"
        "of a wheel gets a folder. If FILE is damaged, no file is written.\n",
    .options = extract_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
