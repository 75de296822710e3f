/* Writes the notes that scratch_note.h describes. */
#include "scratch.h"

#include <inttypes.h>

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
