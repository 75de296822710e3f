#include "scratch_note.h"

#include <stdlib.h>

static int by_symbol(const void *name, const void *kernel) {
    return strcmp(name, ((const image_symbol *)kernel)->symbol);
}

bool scratch_read_note(image *of, const char *symbol, span note, bool lists_hidden) {
    if (!str_starts(symbol, SCRATCH_NOTE_PREFIX) || !of->kernels.count)
        return true;
    image_symbol *kernel = bsearch(symbol + strlen(SCRATCH_NOTE_PREFIX), of->kernels.at,
                                   of->kernels.count, sizeof *kernel, by_symbol);
    if (!kernel || kernel->traits) /* a linker dropped the kernel, or lists the note twice */
        return true;
    char *at = span_str(note);
    uint64_t bytes = strtoull(at, &at, 10), align = strtoull(at, &at, 10);
    at += *at == ' ';
    size_t hidden = strspn(at, (const char[]){KILN_HIDDEN_SCRATCH, KILN_HIDDEN_GRID, 0});
    size_t listed = lists_hidden ? hidden : 0;
    if (bytes - 1 >= SCRATCH_MAX_BYTES || align - 1 >= KILN_MAX_SCRATCH_ALIGN || bytes % align ||
        hidden - 1 >= KILN_MAX_HIDDEN || at[hidden] != '\n' || listed > kernel->params.count)
        return FAIL("the scratch plan of kernel '%s' is damaged, or from a newer kiln",
                    kernel->symbol);
    launch_traits *traits = NEW(launch_traits);
    *traits = (launch_traits){
        .record = {.scratch_bytes = (uint32_t)bytes, .scratch_align = (uint32_t)align},
        .hidden = str_slice(at, at + hidden),
        .plan = at + hidden + 1};
    kernel->traits = traits;
    kernel->params.count -= listed;
    return true;
}
