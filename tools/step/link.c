/* A library's relocatable objects and device libraries to one stamped image. */
#include "step.h"

#include "ar_file.h"
#include "image.h"

#include <ar.h>

typedef struct {
    pieces objects;
    span empty_ir;       /* an object's IR with no code, from which the stamp is made */
    bool has_older_code; /* that object's launches may not overlap */
    strings libraries, matched;
    buffer identity, work; /* for the fingerprint; for whether the output is up to date */
} inputs;

static bool add_object(const job *step, inputs *all, const char *path) {
    pieces blobs = {0};
    records notes = step_notes(path);
    TRY(step_read_blobs(path, &blobs));
    if (blobs.count != 2)
        return FAIL("%s is no relocatable object; delete it and run make again", path);
    PUSH(all->objects, blobs.at[0]);
    if (!all->has_older_code) {
        all->empty_ir = blobs.at[1];
        all->has_older_code =
            !kiln_target_can_overlap(&step->target, blobs.at[0].data, blobs.at[0].size);
    }
    strings_add(&all->matched, record_values(notes, "matched"));
    buf_text(&all->identity, record_value(notes, "fingerprint"));
    buf_text(&all->work, record_value(notes, "key"));
    return true;
}

static bool add_library(const job *step, inputs *all, const char *path) {
    span bytes;
    ar_members members = {0};
    const toolchain *tools = toolchain_of(step->target.vendor);
    TRY(file_read(path, &bytes));
    TRY(file_refuse_lfs_pointer(path, bytes));
    if (span_starts(bytes, ARMAG) && !ar_parse(bytes, &members))
        return FAIL_IN(path);
    if (tools->takes_library && tools->takes_library(members.count ? members.at[0].bytes : bytes)) {
        PUSH(all->libraries, *path == '-' ? str_format("./%s", path) : path);
        buf_text(&all->identity, kiln_hash_hex(kiln_hash_bytes(bytes.data, bytes.size)).text);
    }
    return true;
}

static bool link_image(const job *step, inputs *all, kiln_hash fingerprint, buffer *out) {
    const char *extension = toolchain_of(step->target.vendor)->object_extension;
    strings paths = {0};
    span stamp, bytes;
    TRY(step_stamp_and_assemble(step, all->empty_ir, fingerprint, &stamp));
    const char *stamp_path = file_temporary(step->output, extension);
    TRY(file_write(stamp_path, stamp));
    EACH(i, all->objects) {
        PUSH(paths, file_temporary(step->output, extension));
        TRY(file_write(paths.at[i], all->objects.at[i]));
    }
    /* The image must not claim newer PTX than its oldest source had. From sm_100 on, CUDA 12's
     * nvlink records the PTX of its last input, so an older source's stamp goes last. */
    if (!all->has_older_code)
        PUSH(paths, stamp_path);
    strings_add(&paths, all->libraries);
    if (all->has_older_code)
        PUSH(paths, stamp_path);
    if (!toolchain_of(step->target.vendor)->link(step, paths, &bytes))
        return FAIL(
            "%s; what is undefined must be in a relocatable source or in <name>.device_libs",
            fail_message());
    return step_add_image(step, bytes, fingerprint, out);
}

static bool link_all(const arguments *given, const job *step) {
    inputs all = {0};
    records list;
    TRY(recipe_load(option_value(given, "--libraries"), &list));
    strings libraries = record_values(list, "libraries");
    EACH(i, given->operands)
        TRY(add_object(step, &all, given->operands.at[i]));
    EACH(i, libraries)
        TRY(add_library(step, &all, libraries.at[i]));

    kiln_hash fingerprint =
        step_hash(kiln_hash_bytes(all.identity.data, all.identity.size), step->recipe,
                  STRINGS("target", "identity", "identity-ir", "abi"));
    buf_add(&all.work, &fingerprint, sizeof fingerprint);
    kiln_hash key = step_hash(kiln_hash_bytes(all.work.data, all.work.size), step->recipe,
                              STRINGS("program", "file", "kiln", "flags", "werror"));
    buffer notes = {0}, linked = {0};
    span bytes;
    record_write(&notes, "matched", all.matched);
    record_write(&notes, "linked", STRINGS("1"));
    if (!step_is_done(step->output, key, &bytes)) {
        TRY(link_image(step, &all, fingerprint, &linked));
        bytes = buf_span(&linked);
    }
    return step_finish(step->output, bytes, key, buf_span(&notes));
}

static bool make_linked_image(const arguments *given) {
    job step;
    TRY(step_open(given, option_value(given, "--recipe"), &step));
    if (!link_all(given, &step))
        return step_blame(&step);
    return true;
}

static bool run(const arguments *given) {
    return track_step(STEP_LINK, given, make_linked_image);
}

static const command_option link_options[] = {
    STEP_OPTIONS,
    {.name = "libraries",
     .value = "FILE",
     .required = true,
     .help = "the recipe that lists the device libraries"},
    {0},
};

const command link_command = {
    .name = "link",
    .usage = STEP_USAGE " --libraries FILE OBJECT...",
    .summary = "Link relocatable objects and device libraries, unless they are unchanged",
    .options = link_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
