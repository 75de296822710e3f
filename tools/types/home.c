/* A program that shares a header with its kernels wants launchers that take its own types. The
 * generated header can tell that such a header was included by its include guard. Debug
 * information has neither the guard nor how C spells the type, so they are read from the file. */
#include "declared.h"

#include "file.h"

typedef struct {
    const char *guard;
    map tags;  /* "struct P", for each that the file mentions */
    bool open; /* it has no class, and nothing private */
} home;

static const char *find_guard(span text) {
    const char *at = text.data + (span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
    const char *tested = NULL;
    while (*(at += strspn(at, " \t\r\n"))) {
        const char *end = str_starts(at, "/*") ? strstr(at, "*/") : at + strcspn(at, "\r\n");
        if (!end || (*at != '/' && *at != '#'))
            break;
        strings words = str_split(*at == '#' ? str_slice(at, end) : "", "#!() \t");
        at = end + (*end == '*' ? 2 : 0);
        if (words.count < 2 || str_equal(words.at[0], "pragma"))
            continue;
        if (tested)
            return str_equal(words.at[0], "define") && str_equal(words.at[1], tested) ? tested : "";
        if (str_equal(words.at[0], "ifndef"))
            tested = words.at[1];
        else if (words.count > 2 && str_equal(words.at[0], "if") &&
                 str_equal(words.at[1], "defined"))
            tested = words.at[2];
        else
            break;
    }
    return "";
}

static home *read_home(const char *path) {
    home *out = NEW(home);
    span text;
    out->guard = "";
    if (!file_read(path, &text))
        return out;
    out->open = true;
    lexer in = lex_open(LANGUAGE_CXX, path, text);
    for (span previous = {"", 0}; lex_more(&in); previous = lex_take(&in).text) {
        if (span_in(previous, " struct union enum "))
            map_tally(&out->tags,
                      str_format("%s %s", span_str(previous), span_str(in.current.text)));
        bool is_class = lex_is(&in, "class") && !span_in(previous, " enum < , ");
        out->open = out->open && !is_class && !lex_is(&in, "private") && !lex_is(&in, "protected");
    }
    out->open = out->open && !in.failed;
    if (!span_in(str_span(path_extension(path)), " cu hip "))
        out->guard = find_guard(text);
    return out;
}

void type_find_home(type_reader *reader, const die *entry, type *of) {
    const char *path =
        entry->file < reader->debug.files.count ? reader->debug.files.at[entry->file] : "";
    bool library_type = strchr(of->name, '<') || str_starts(of->name, "std::");
    if (!*of->name)
        return;
    if (!*path || library_type) {
        of->plain = false;
        return;
    }
    if (!map_get(&reader->headers, path))
        map_put(&reader->headers, path, read_home(path));
    const home *file = map_get(&reader->headers, path);
    of->plain = of->plain && file->open;
    if (strchr(of->name, ':') && !file->open) /* it may be a private member of a class */
        return;
    const char *tagged = str_format("%s %s",
                                    entry->tag == TAG_ENUM    ? "enum"
                                    : entry->tag == TAG_UNION ? "union"
                                                              : "struct",
                                    of->name);
    of->guard = file->guard;
    of->spelling = strchr(of->name, ':') ? "" : map_count(&file->tags, tagged) ? tagged : of->name;
}
