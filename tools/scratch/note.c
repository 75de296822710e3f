/* A note is text: "<bytes> <alignment> <hidden>", then a line for each request of the plan. */
#include "scratch.h"

#include <inttypes.h>
#include <stdlib.h>

/* There is a line for each path of calls, and those can be exponentially many. */
enum { MOST_LINES = 64, DEEPEST_SHOWN = 32, LONGEST_NAME = 120 };

typedef struct {
    const program *of;
    buffer text;
    size_t lines;
    map on_path;
} listing;

static void list(listing *out, const routine *at, uint64_t base, const char *path, size_t depth) {
    map_put(&out->on_path, at->name, at);
    for (size_t i = 0; i < at->events.count && out->lines <= MOST_LINES; i++) {
        const event *next = &at->events.at[i];
        const routine *callee = next->kind == EVENT_CALL ? program_user(out->of, next->name) : NULL;
        bool summed = callee && (depth == DEEPEST_SHOWN || map_get(&out->on_path, callee->name));
        const char *where = callee ? str_format("%s > %.*s", path, LONGEST_NAME,
                                                name_of_symbol(callee->name).source)
                                   : path;
        if (callee && !summed)
            list(out, callee, base + next->offset, where, depth + 1);
        else if ((summed || next->kind == EVENT_REQUEST) && out->lines++ < MOST_LINES)
            buf_format(&out->text,
                       "offset %" PRIu64 ": %" PRIu64 " bytes, aligned to %" PRIu64 ", in %s%s\n",
                       base + next->offset, summed ? callee->bytes : next->bytes,
                       summed ? callee->align : next->align, where, summed ? " and below" : "");
    }
    map_put(&out->on_path, at->name, NULL);
}

const char *scratch_note(const program *of, const routine *kernel, const char *hidden) {
    listing out = {.of = of};
    buf_format(&out.text, "%" PRIu64 " %" PRIu64 " %s\n", scratch_stride(kernel), kernel->align,
               hidden);
    list(&out, kernel, 0, str_format("%.*s", LONGEST_NAME, name_of_symbol(kernel->name).source), 0);
    buf_text(&out.text, out.lines > MOST_LINES ? "and more\n" : "");
    return out.text.data;
}

const char *scratch_note_numbers(const char *note) {
    buffer out = {0};
    for (const char *c = note; *c; c++)
        buf_format(&out, "%s%u", c == note ? "" : ", ", (unsigned char)*c);
    return out.data;
}

static int by_symbol(const void *name, const void *kernel) {
    return strcmp(name, ((const image_symbol *)kernel)->symbol);
}

bool scratch_read_note(image *of, const char *symbol, span note) {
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
    /* A host image's table lists the declared parameters only. */
    size_t listed = of->target.vendor == KILN_VENDOR_HOST ? 0 : hidden;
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
