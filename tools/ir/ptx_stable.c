/* nvcc writes three things into PTX that are no property of the source: anonymous namespaces named
 * after a hash of the source's path, _INTERNAL_ namespaces that end in the compiler's process id,
 * and absolute paths in line information. Left in, they would change the fingerprint on every run.
 * The names only keep separately compiled files apart, which their local linkage does too. */
#include "file.h"
#include "ir.h"

#include <stdlib.h>

static void rename_namespaces(span text, const char *marker, const char *stable, edits *out) {
    const char *done = text.data;
    for (const char *at = text.data; (at = strstr(at, marker)); at++) {
        /* The length prefix follows 'N', or the digits that end the previous identifier. */
        const char *digits = at;
        while (digits > done && is_digit(digits[-1]) && at - digits < 3)
            digits--;
        size_t word = 0;
        while (is_word_char(at[word]) && word < 1000)
            word++;
        for (; digits < at; digits++) {
            size_t length = strtoul(digits, NULL, 10);
            if (*digits != '0' && length >= strlen(marker) + 8 && length < word) {
                edit_add(out, (span){digits, (size_t)(at - digits) + length}, stable);
                done = at + length;
                break;
            }
        }
    }
}

/* With -rdc, a static name is __nv_static_<length>_<the file's id>_<name>. */
static void drop_static_prefixes(span text, edits *out) {
    static const char marker[] = "__nv_static_";
    for (const char *at = text.data; (at = strstr(at, marker)); at++) {
        char *id;
        size_t length = strtoul(at + strlen(marker), &id, 10), word = 0;
        while (is_word_char(id[word]) && word < 1000)
            word++;
        if (length && word > 2 && length < word - 2 && *id == '_' && id[length + 1] == '_')
            edit_add(out, (span){at, (size_t)(id - at) + length + 2}, "");
    }
}

/* The folder in which the compiler ran. On a hit in a compiler cache, that is another checkout. */
static const char *compile_folder(const ir_module *module, const char *source) {
    const char *tail = str_format("/%s\"", source);
    EACH(i, module->files) {
        const char *quoted = span_str(module->files.at[i].quoted);
        if (*source != '/' && str_ends(quoted, tail))
            return str_slice(quoted, quoted + strlen(quoted) - strlen(tail) + 1);
    }
    return str_format("\"%s/", path_real("."));
}

bool ptx_stabilize(const char *path, span text, bool names_too, span *out) {
    ir_module module;
    TRY(ir_parse(path, text, &module));
    edits changes = {0};
    if (names_too) {
        drop_static_prefixes(text, &changes);
        rename_namespaces(text, "_GLOBAL__N__", "12_GLOBAL__N_1", &changes);
        rename_namespaces(text, "_INTERNAL_", "9_INTERNAL", &changes);
    }
    const char *here = compile_folder(&module, path);
    EACH(i, module.files) {
        span quoted = module.files.at[i].quoted;
        if (span_starts(quoted, here))
            edit_add(&changes, (span){quoted.data + 1, strlen(here) - 1}, "");
        /* Given no time and size for a source file, ptxas records those of the file on disk. */
        if (quoted.data[quoted.size] != ',')
            edit_add(&changes, (span){quoted.data + quoted.size, 0}, ", 1, 1");
    }
    *out = edit_apply(changes, text);
    return true;
}
