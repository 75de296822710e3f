/* Code under `#if __CUDA_ARCH__ >= 800` is silently left out where the macro is undefined, and the
 * kernel then does nothing. The preprocessor keeps no record of that, so the files are read again.
 */
#include "portable.h"

#include "depfile.h"

#include <stdio.h>

/* A conditional that names one of these was written with other targets than NVIDIA in mind. */
static bool knows_other_targets(const char *directive) {
    return strstr(directive, "HIP") || strstr(directive, "ROCM") || strstr(directive, "__NVCC__") ||
           strstr(directive, "KILN_HOST");
}

typedef struct {
    bool aware;
    size_t first_line, tests; /* of the tests of __CUDA_ARCH__ in it, nested ones included */
} conditional;

static void add_tests(conditional *to, size_t line, size_t tests) {
    if (!to->tests)
        to->first_line = line;
    to->tests += tests;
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

static conditional find_tests(const char *text) {
    VEC(conditional) open = {0};
    PUSH(open, (conditional){0});
    for (size_t lines_read = 0; *text;) {
        size_t line = lines_read + 1;
        char *directive = take_line(&text, &lines_read);
        directive += strspn(directive, " \t\xef\xbb\xbf");
        if (*directive != '#')
            continue;
        directive += 1 + strspn(directive + 1, " \t");
        directive[strcspn(directive, "/")] = 0; /* a comment */
        if (str_starts(directive, "if"))
            PUSH(open, (conditional){0});
        conditional *current = &open.at[open.count - 1];
        if (str_starts(directive, "if") || str_starts(directive, "elif")) {
            current->aware |= knows_other_targets(directive);
            if (strstr(directive, "__CUDA_ARCH__"))
                add_tests(current, line, 1);
        } else if (str_starts(directive, "endif") && open.count > 1) {
            open.count--;
            if (!current->aware)
                add_tests(current - 1, current->first_line, current->tests);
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
    strings files;
    TRY(depfile_read(depfile, &files));
    const char *library = record_value(step->recipe, "cuda-arch-unset"), *place = NULL;
    strings vendors = record_values(step->recipe, "vendor-headers");
    size_t tests = 0;
    for (size_t i = 0; *library && i < files.count; i++) {
        span text;
        if (is_in(vendors, files.at[i]) || !file_read(files.at[i], &text) ||
            !strstr(text.data, "__CUDA_ARCH__"))
            continue;
        conditional found = find_tests(text.data);
        if (found.tests && !place)
            place = str_format("%s:%zu", files.at[i], found.first_line);
        tests += found.tests;
    }
    if (place)
        fprintf(stderr,
                "%s: warning: __CUDA_ARCH__ is undefined for %s, so the code that depends on it is "
                "left out%s. Give it a value, as in `%s.cuda_arch := 800`, or set that to 0 if "
                "this is intended.\n",
                place, step->target_name, tests > 1 ? str_format(" (%zu places)", tests) : "",
                library);
    return true;
}
