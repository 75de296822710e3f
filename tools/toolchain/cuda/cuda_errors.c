#include "cuda_errors.h"

#include <stdlib.h>

enum { MOST_ERRORS = 20 };

static const char *messages_of(const job *step, const char *command, strings arguments) {
    strings argv = record_values(step->recipe, command);
    strings_add(&argv, arguments);
    return job_messages(step, argv);
}

static const char *last_before(const char *text, const char *end, const char *word) {
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, word)) && at < end; at++)
        last = at;
    return last;
}

/* "k.cu:5" for the operands of a .loc, which start with a file's number and a line. */
static const char *place_of(const char *ptx, const char *operands) {
    char *rest;
    unsigned long file = strtoul(operands, &rest, 10), line = strtoul(rest, NULL, 10);
    const char *opening = str_format(".file\t%lu \"", file), *path = strstr(ptx, opening);
    if (!path || !line)
        return NULL;
    path += strlen(opening);
    const char *project = str_format("%s/", path_real("."));
    path += str_starts(path, project) ? strlen(project) : 0;
    return str_format("%s:%lu", str_slice(path, path + strcspn(path, "\"")), line);
}

/* The .loc for a message that gives a line of the PTX, or else the name of a function. */
static const char *loc_of(const char *ptx, unsigned long line, const char *message) {
    const char *at = ptx, *quote = strchr(message, '\'');
    if (line) {
        while (--line && strchr(at, '\n'))
            at = strchr(at, '\n') + 1;
        return last_before(ptx, at, ".loc\t");
    }
    if (!quote)
        return NULL;
    const char *name = str_slice(quote + 1, quote + 1 + strcspn(quote + 1, "'"));
    if ((at = strstr(ptx, str_format(".entry %s(", name))))
        return strstr(at, ".loc\t");
    at = strstr(ptx, str_format("%s, ", name)); /* a call */
    return at ? last_before(ptx, at, ".loc\t") : NULL;
}

static void add_ptx_error(strings *out, const char *ptx, unsigned long line, const char *message) {
    const char *loc = loc_of(ptx, line, message);
    const char *place = loc ? place_of(ptx, loc + strlen(".loc\t")) : NULL;
    if (!place)
        return;
    const char *inlined = strstr(str_slice(loc, loc + strcspn(loc, "\n")), "inlined_at ");
    const char *caller = inlined ? place_of(ptx, inlined + strlen("inlined_at ")) : NULL;
    PUSH(*out, str_format("%s: error: %s%s", place, message,
                          caller ? str_format("\n%s: note: inlined here", caller) : ""));
}

/* ptxas writes "ptxas FILE, line N; error   : ..." and "ptxas fatal   : ...". */
strings cuda_locate_errors(const job *assemble, const job *front) {
    const char *path = front ? file_temporary(assemble->output, ".ptx") : assemble->source;
    strings found = {0};
    span ptx;
    if (front)
        messages_of(front, "compile", STRINGS("-lineinfo", front->source, "-o", path));
    if (!file_read(path, &ptx))
        return found;
    const char *cubin = file_temporary(assemble->output, ".cubin");
    strings lines = str_split(messages_of(assemble, "assemble", STRINGS(path, "-o", cubin)), "\n");
    for (size_t i = 0; i < lines.count && found.count < MOST_ERRORS; i++) {
        const char *error = strstr(lines.at[i], " error   : "),
                   *at = strstr(lines.at[i], ", line ");
        error = error ? error : strstr(lines.at[i], " fatal   : ");
        if (!error)
            continue;
        const char *message = error + strlen(" error   : ");
        unsigned long line = at && at < error ? strtoul(at + strlen(", line "), NULL, 10) : 0;
        if (front)
            add_ptx_error(&found, ptx.data, line, message);
        else if (line)
            PUSH(found, str_format("%s:%lu: error: %s", path, line, message));
    }
    return found;
}
