/* A program that shares a header with its kernels wants launchers that take its own types. The
 * generated header can tell that such a header was included by its include guard. Debug
 * information has neither the guard nor how C spells the type, and CUDA 13's not even the type's
 * namespace, so they are read from the file that defines it. */
#include "declared.h"

#include "header_scan.h"
#include "names.h"

/* A type that some header defines where host code can name it. */
typedef struct {
    const mention *at;
    const char *guard;
    bool ambiguous; /* another has the same key */
} definition;

const char *type_vendor_guard(const char *name) {
    unsigned lanes;
    if (name_vector_element(name, &lanes))
        return "__VECTOR_TYPES_H__";
    if (span_in(str_span(name), " __half __half2 "))
        return "__CUDA_FP16_H__";
    return span_in(str_span(name), " __nv_bfloat16 __nv_bfloat162 ") ? "__CUDA_BF16_H__" : NULL;
}

static void add_definition(map *known, const char *key, const mention *at, const char *guard) {
    definition *found = map_get(known, key);
    if (found) { /* a template's specializations have its name */
        found->ambiguous = found->ambiguous || !str_equal(found->at->in.prefix, at->in.prefix);
        return;
    }
    found = NEW(definition);
    *found = (definition){.at = at, .guard = guard};
    map_put(known, key, found);
}

static const scanned_header *header_at(type_reader *reader, const char *path) {
    scanned_header *file = map_get(&reader->headers, path);
    if (file)
        return file;
    file = header_scan(path);
    map_put(&reader->headers, path, file);
    EACH(i, file->all) {
        const mention *next = file->all.at[i];
        const char *guard = next->in.hidden || next->in.restricted ? "" : file->guard;
        if (!*next->keyword && next->in.nested) /* a member, or whatever follows a function */
            continue;
        add_definition(&reader->defined, str_format("%s%s", next->in.prefix, next->name), next,
                       guard);
        add_definition(&reader->by_last_name, next->name, next, guard);
    }
    return file;
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

static const mention *nearest_mention(const scanned_header *file, const char *name, uint64_t line) {
    const char *end = name + strcspn(name, "<"), *start = end;
    while (start > name && start[-1] != ':')
        start--;
    const mention *best = NULL;
    for (const mention *next = map_get(&file->mentions, str_slice(start, end)); next;
         next = next->next)
        if (!best || distance(next->line, line) <= distance(best->line, line))
            best = next;
    return best;
}

void type_find_home(type_reader *reader, const die *entry, type *of) {
    const char *path =
        entry->file < reader->debug.files.count ? reader->debug.files.at[entry->file] : "";
    if (!*of->name)
        return;
    const scanned_header *file = header_at(reader, path);
    const mention *found = nearest_mention(file, of->name, entry->line);
    of->plain = of->plain && found && file->open;
    if (!found)
        return;
    if (strcspn(of->name, ":") >= strcspn(of->name, "<"))
        of->name = str_format("%s%s", found->in.prefix, of->name);
    if (str_starts(of->name, "std::") || !*file->guard)
        return;
    if (found->in.nested || strchr(of->name, '<')) {
        PUSH(reader->unspelled, of);
        return;
    }
    of->guard = file->guard;
    if (!strchr(of->name, ':'))
        of->spelling = *found->keyword ? str_format("%s %s", found->keyword, of->name) : of->name;
}

typedef struct {
    const type_reader *reader;
    buffer text;
    strings guards;
} spelling;

/* "ns::View::It" for "ns::View<int>::It *" */
static const char *path_at(const char *at, bool *out_has_arguments) {
    buffer path = {0};
    for (size_t depth = 0; *at && (depth || is_word_char(*at) || *at == ':' || *at == '<'); at++) {
        depth += *at == '<';
        *out_has_arguments = *out_has_arguments || *at == '<';
        if (!depth)
            buf_char(&path, *at);
        depth -= depth && *at == '>';
    }
    return buf_str(&path);
}

/* Notes the header that the name at `at` needs, and supplies the scope that CUDA 13 leaves out. */
static bool resolve_name(spelling *out, const char *at) {
    static const char builtin[] = " void bool char short int long float double signed unsigned "
                                  "const volatile true false ";
    bool has_arguments = false;
    const char *path = path_at(at, &has_arguments), *guard = type_vendor_guard(path);
    if (span_in(str_span(path), builtin))
        return true;
    if (!guard) {
        const definition *exact = map_get(&out->reader->defined, path);
        const definition *found = exact ? exact : map_get(&out->reader->by_last_name, path);
        if (!found || found->ambiguous || !*found->guard)
            return false;
        if (found->at->in.in_template && !(exact && has_arguments && strstr(at, ">::")))
            return false;
        buf_text(&out->text, exact ? "" : found->at->in.prefix);
        guard = found->guard;
    }
    if (!strings_have(out->guards, guard))
        PUSH(out->guards, guard);
    return true;
}

static void spell(const type_reader *reader, type *of, const char *text) {
    spelling out = {.reader = reader};
    if (*of->guard || strpbrk(text, "&{'\"\\\n"))
        return;
    for (const char *at = text; *at; at++) {
        bool starts_name = is_word_char(*at) && !is_digit(*at) &&
                           (at == text || (!is_word_char(at[-1]) && at[-1] != ':'));
        if (starts_name && !resolve_name(&out, at))
            return;
        buf_char(&out.text, *at);
    }
    of->guard = str_join(out.guards, " ");
    of->cxx_name = buf_str(&out.text);
}

/* "ns::View<float>" for "ns::View<float> const*" */
static const char *without_declarator(const char *text) {
    static const char *const endings[] = {"*", "&", " const", " volatile", " restrict"};
    for (size_t i = 0; i < COUNT_OF(endings);) {
        bool ends = str_ends(text, endings[i]);
        if (ends)
            text = str_slice(text, text + strlen(text) - strlen(endings[i]));
        i = ends ? 0 : i + 1;
    }
    return text;
}

void type_spell_in_cxx(type_reader *reader, const signature *kernel, const char *parameters) {
    strings texts = reader->unspelled.count ? name_split_list(parameters) : (strings){0};
    for (size_t i = 0; texts.count == kernel->params.count && i < texts.count; i++) {
        type *named = type_innermost(kernel->params.at[i].type);
        EACH(u, reader->unspelled)
            if (reader->unspelled.at[u] == named && !str_ends(texts.at[i], "]"))
                spell(reader, named, without_declarator(texts.at[i]));
    }
    EACH(i, reader->unspelled)
        spell(reader, reader->unspelled.at[i], reader->unspelled.at[i]->name);
    reader->unspelled.count = 0;
}
