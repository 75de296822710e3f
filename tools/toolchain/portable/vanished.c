/* Code under `#if __CUDA_ARCH__ >= 800` is silently left out where the macro is undefined, and the
 * kernel then does nothing. The preprocessor keeps no record of that, so the files are read again.
 */
#include "portable.h"

#include "depfile.h"

#include <stdio.h>

/* The first of `words` that is in `text`, or NULL. */
static const char *find_any(const char *text, strings words) {
    EACH(i, words)
        if (strstr(text, words.at[i]))
            return words.at[i];
    return NULL;
}

/* The tests of undefined macros within one #if and its #endif, or within a whole file. */
typedef struct {
    size_t count, first_line;
    const char *first_macro;
    bool guarded;
} macro_tests;

static void add_tests(macro_tests *to, macro_tests more) {
    if (!to->count) {
        to->first_line = more.first_line;
        to->first_macro = more.first_macro;
    }
    to->count += more.count;
}

/* Gives a line with its continuations, and moves past it. */
static char *take_line(const char **at, size_t *line) {
    const char *start = *at, *end = start;
    for (;; end++) {
        end += strcspn(end, "\n");
        ++*line;
        const char *last = end > start && end[-1] == '\r' ? end - 1 : end;
        if (!*end || last == start || last[-1] != '\\')
            break;
    }
    *at = *end ? end + 1 : end;
    return str_slice(start, end);
}

static macro_tests find_tests(const char *text, strings undefined, strings guards) {
    VEC(macro_tests) open = {0};
    PUSH(open, (macro_tests){0});
    for (size_t lines_read = 0; *text;) {
        size_t line = lines_read + 1;
        char *directive = take_line(&text, &lines_read);
        directive += strspn(directive, " \t\xef\xbb\xbf");
        if (*directive != '#')
            continue;
        directive += 1 + strspn(directive + 1, " \t");
        directive[strcspn(directive, "/")] = 0; /* a comment */
        if (str_starts(directive, "if"))
            PUSH(open, (macro_tests){0});
        macro_tests *current = &open.at[open.count - 1];
        if (str_starts(directive, "if") || str_starts(directive, "elif")) {
            const char *macro = find_any(directive, undefined);
            current->guarded |= find_any(directive, guards) != NULL;
            if (macro)
                add_tests(current,
                          (macro_tests){.count = 1, .first_line = line, .first_macro = macro});
        } else if (str_starts(directive, "endif") && open.count > 1) {
            open.count--;
            if (!current->guarded)
                add_tests(current - 1, *current);
        }
    }
    return open.at[0];
}

static bool is_in(strings folders, const char *path) {
    EACH(i, folders)
        if (str_starts(path, str_format("%s/", folders.at[i])))
            return true;
    return false;
}

bool portable_warn_of_vanished_code(const job *step, const char *depfile) {
    const char *library = record_value(step->recipe, "cuda-arch-unset"), *first_file = NULL;
    strings files, vendors = record_values(step->recipe, "vendor-headers");
    strings undefined = record_values(step->recipe, "undefined-macros");
    macro_tests all = {0};
    if (!*library)
        return true;
    TRY(depfile_read(depfile, &files));
    EACH(i, files) {
        span text;
        if (is_in(vendors, files.at[i]) || !file_read(files.at[i], &text) ||
            !find_any(text.data, undefined))
            continue;
        if (!all.count)
            first_file = files.at[i];
        add_tests(&all,
                  find_tests(text.data, undefined, record_values(step->recipe, "guard-macros")));
    }
    if (all.count)
        fprintf(stderr,
                "%s:%zu: warning: %s is undefined for %s, so the code that depends on it is left "
                "out%s. To build that code, set `%s.cuda_arch := 800` or another architecture; "
                "`%s.cuda_arch := 0` leaves it out silently.\n",
                first_file, all.first_line, all.first_macro, step->target_name,
                all.count > 1 ? str_format(" (%zu places)", all.count) : "", library, library);
    return true;
}
