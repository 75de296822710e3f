#include "command.h"

#include "check.h"
#include "image.h"
#include "operand.h"
#include "table.h"

#include <stdio.h>

typedef struct {
    kiln_view *view;
    uint32_t checked;
    bool failed; /* in check_image, which has set the message */
} verification;

/* Beyond the checksums: the image is what the index says that it is. */
static bool check_image(kiln_view *view, uint32_t index, const void *bytes) {
    const kiln_image_record *record = kiln_view_image(view, index);
    const char *target = kiln_view_string(view, record->target);
    const char *origin =
        str_format("library '%s', module '%s' (%s)", view->name,
                   kiln_view_string(view, kiln_view_module(view, record->module)->name), target);
    image parsed;
    TRY(image_parse(origin, (span){bytes, record->size}, &parsed));
    if (!str_equal(kiln_target_name(&parsed.target).text, target))
        return FAIL("%s: the image itself is for %s", origin,
                    kiln_target_name(&parsed.target).text);
    return packs_status(origin, kiln_view_mismatch(KILN_ERROR_MISMATCH, record->fingerprint,
                                                   parsed.record.fingerprint,
                                                   "the image's fingerprint is wrong"));
}

static kiln_status visit_pack_image(void *context, uint32_t index, const void *bytes) {
    verification *state = context;
    mem_scope *scope = mem_scope_begin();
    state->failed = !check_image(state->view, index, bytes);
    mem_scope_end(scope);
    state->checked++;
    return state->failed ? KILN_ERROR_MISMATCH : KILN_OK;
}

static bool verify_library(const char *path, kiln_view *view) {
    verification state = {.view = view};
    kiln_status status = kiln_view_verify_each(view, visit_pack_image, &state);
    if (state.failed)
        return FAIL_IN(path);
    TRY(packs_status(path, status));
    packs_note_missing(view);
    printf("%s: ok, %u images, fingerprint %s\n", view->name, state.checked,
           kiln_hash_hex(view->fingerprint).text);
    return true;
}

static bool verify_binary(const vendor_code *code) {
    TRY(vendor_code_check(code));
    if (code->pack && span_starts(code->bytes, ELFMAG))
        TRY(shrink_check_records(code->bytes, code->pack));
    printf("%s: ok, %s%s\n", text_printable(code->name), text_count(code->images.count, "image"),
           code->containers.count ? "; those that are not in a pack expand, but have no checksum"
                                  : "");
    return true;
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0];
    holdings found;
    TRY(operand_read(path, &found));
    EACH(i, found.libraries)
        TRY(verify_library(path, found.libraries.at[i]));
    EACH(i, found.binaries)
        if (!verify_binary(found.binaries.at[i]))
            return FAIL_IN(operand_label(path, found.binaries.at[i]));
    return true;
}

const command verify_command = {
    .name = "verify",
    .usage = "FILE",
    .summary = "Check every byte of the packs in a file",
    .description = "Checks the header, the index, each image as stored and as decoded, and that "
                   "each image has\n"
                   "the target and fingerprint that the index gives it. This finds damage; it is "
                   "no signature.\n",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
