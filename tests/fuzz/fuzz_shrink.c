/* Linked ELF files: what shrinking reads, and the file that it lays out. */
#include "check.h"
#include "edit.h"
#include "fuzz.h"
#include "pieces.h"

enum { MOST_DECODED_BYTES = 1 << 20 };

static bool is_small(const opaque_library *pack) {
    uint64_t left = MOST_DECODED_BYTES;
    EACH(m, pack->modules) {
        EACH(i, pack->modules.at[m].images) {
            if (pack->modules.at[m].images.at[i].size > left)
                return false;
            left -= pack->modules.at[m].images.at[i].size;
        }
    }
    return true;
}

void fuzz_one(span input) {
    target_filter filter = {.patterns = STRINGS("sm_8*", "sm_90", "gfx90a")};
    shrink_options options = {.level = COMPRESS_NONE};
    binary_edit edit;
    edited_binary edited;
    if (!edit_plan(input, &filter, &edit) || edit.verdict != EDIT_READY || !is_small(&edit.pack))
        return;
    if (!edit_finish(&edit, "libk.so", "", &options, &edited))
        return;
    binary again;
    kiln_view *pack;
    span output = pieces_join(edited.contents);
    if (!binary_parse(output, &again))
        return;
    const elf_section *section = binary_section(&again, KILN_SECTION);
    if (section && section->header.sh_offset % KILN_PACK_ALIGN == 0 &&
        pack_open_view(section->bytes.data, section->bytes.size, &pack) == KILN_OK)
        shrink_check_records(output, pack);
}
