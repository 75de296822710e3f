/* A type can differ by target only if some text outside of every function asks for the target, as
 * `#if __CUDA_ARCH__ >= 900` around a field or a typedef does. Libraries such as CUTLASS ask all
 * the time and keep their parameters the same, so only the project's own files are read. */
#include "by_target.h"

#include "declared.h"
#include "file.h"

static bool names_the_target(span word, span previous) {
    static const char *const prefixes[] = {"__CUDA_ARCH_",       "__gfx",     "__GFX",
                                           "__AMDGCN_WAVEFRONT", "__amdgcn_", "warpSize"};
    /* Every target defines it. */
    if (span_is(word, "__CUDA_ARCH__") && span_in(previous, " defined ifdef ifndef "))
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts(word, prefixes[i]))
            return !span_is(word, "__CUDA_ARCH_LIST__");
    return false;
}

/* Past a comment, a string or a character; `at` itself if none starts there. */
static const char *skip_text(const char *at) {
    if (str_starts(at, "//"))
        return at + strcspn(at, "\r\n");
    if (str_starts(at, "/*"))
        return strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
    if (*at != '"' && *at != '\'')
        return at;
    const char *end = at + 1;
    while (*end && *end != *at && *end != '\n')
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end == *at ? end + 1 : at + 1;
}

/* In doubt, a brace opens no function: that costs only time. */
static bool asks_outside_functions(const char *text) {
    size_t depth = 0; /* of braces, within a function */
    bool after_parameters = false, is_type = false, in_directive = false;
    span previous = {.data = text};
    for (const char *at = text; *at;) {
        span word = {.data = at};
        while (is_word_char(at[word.size]))
            word.size++;
        if (word.size) {
            if (!depth && names_the_target(word, previous))
                return true;
            after_parameters = after_parameters && span_in(word, " const noexcept ");
            is_type = is_type || span_in(word, " struct union enum namespace alignas __align__ ");
            previous = word;
            at += word.size;
            continue;
        }
        const char *after = skip_text(at);
        if (after != at) {
            at = after;
            continue;
        }
        char c = *at++;
        if (c == '\\' && (*at == '\n' || *at == '\r'))
            at += str_starts(at, "\r\n") ? 2 : 1;
        else if (c == '#' || c == '\n')
            in_directive = c == '#';
        else if (in_directive || c == ' ' || c == '\t' || c == '\r')
            continue;
        else if (c == '{' && (depth || (after_parameters && !is_type)))
            depth++;
        else if (c == '}' && depth)
            depth--;
        if (!in_directive && !strchr("\n\\", c)) {
            after_parameters = c == ')';
            is_type = is_type && !strchr(";{}", c);
        }
    }
    return false;
}

/* A mangled name spells out every scalar, so kernels that differ in those are different kernels. */
static bool could_differ(const signature *kernel) {
    bool mangled = strchr(kernel->key, '(') != NULL;
    EACH(i, kernel->params) {
        const type *inner = type_innermost(kernel->params.at[i].type);
        if (!mangled || (type_is_named(inner) && !type_vendor_guard(inner->name)))
            return kernel->from_source;
    }
    return false;
}

static bool is_below(const char *path, const char *folder) {
    return strlen(folder) > 1 && str_starts(path, str_format("%s/", folder));
}

/* Named by a relative path, or below the build's folder or the source's. A source in src/ has its
 * headers in include/, so there the folder above counts. */
static bool is_the_projects(const char *path, const char *source) {
    const char *real = path_real(path), *folder = path_folder(path_real(source));
    if (*path != '/' || is_below(real, path_real(".")) || is_below(real, folder))
        return true;
    return !str_equal(folder, path_real(".")) && is_below(real, path_folder(folder));
}

bool types_may_differ_by_target(signatures known, const char *source, strings files) {
    bool any = false;
    for (size_t i = 0; !any && i < known.count; i++)
        any = could_differ(known.at[i]);
    for (size_t i = 0; any && i < files.count; i++) {
        span text;
        if (!is_the_projects(files.at[i], source) || !file_read(files.at[i], &text))
            continue;
        if (asks_outside_functions(text.data))
            return true;
    }
    return false;
}
