#include "command.h"

#include "beside.h"
#include "image.h"

#include <stdio.h>
#include <stdlib.h>

/* Beyond the checksums: the image is what the index says that it is. */
static bool check_image(kiln_view *view, uint32_t index) {
    const kiln_image_record *record = kiln_view_image(view, index);
    const char *target = kiln_view_string(view, record->target);
    void *bytes;
    image parsed;
    if (kiln_view_decode(view, index, &bytes) != KILN_OK)
        return FAIL("%s", kiln_last_error());
    bool ok = image_parse(
        str_format("library '%s', module '%s' (%s)", view->name,
                   kiln_view_string(view, kiln_view_module(view, record->module)->name), target),
        (span){bytes, record->size}, &parsed);
    free(bytes);
    TRY(ok);
    if (!str_equal(kiln_target_name(&parsed.target).text, target))
        return FAIL("%s: the image itself is for %s", parsed.origin,
                    kiln_target_name(&parsed.target).text);
    return packs_status(parsed.origin, kiln_view_mismatch(KILN_ERROR_MISMATCH, record->fingerprint,
                                                          parsed.record.fingerprint,
                                                          "the image's fingerprint is wrong"));
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0];
    packs found = {0};
    TRY(packs_read(path, &found));
    EACH(p, found) {
        kiln_view *view = found.at[p];
        TRY(packs_status(path, kiln_view_verify(view)));
        uint32_t checked = 0;
        for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
            if (kiln_beside_missing(view, i))
                continue;
            TRY(check_image(view, i) || FAIL_IN(path));
            checked++;
        }
        packs_note_missing(view);
        printf("%s: ok, %u images, fingerprint %s\n", view->name, checked,
               kiln_hash_hex(view->fingerprint).text);
    }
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
