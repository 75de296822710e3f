#include "header.h"

const char *header_claim(header *state, const char *identifier, const char *suffix) {
    const char *name = str_format("%s_%s", state->prefix, identifier);
    /* <name>_kiln_... stays free for functions that later releases add. */
    if (map_count(&state->taken, name) || str_starts(identifier, "kiln_") ||
        str_starts(identifier, "KILN_"))
        name = str_format("%s_%s", name, suffix);
    const char *unique = name;
    for (unsigned n = 2; map_count(&state->taken, unique); n++)
        unique = str_format("%s_%u", name, n);
    map_tally(&state->taken, unique);
    return unique;
}

const char *header_local_name(const char *name, const char *fallback, size_t position, map *scope) {
    /* Words that C++ allows as names, but that are keywords or common macros in a host program. */
    static const char reserved[] = " restrict typeof typeof_unqual noreturn complex imaginary I "
                                   "linux unix errno stdin stdout stderr ";
    size_t length = 0;
    while (is_word_char(name[length]))
        length++;
    name = length ? str_slice(name, name + length) : str_format("%s%zu", fallback, position);
    if (span_in(str_span(name), reserved) || str_starts(name, "kiln_"))
        name = str_format("%s_", name);
    while (map_tally(scope, name) > 1)
        name = str_format("%s_%zu", name, position);
    return name;
}

const char *header_comment(const char *text) {
    char *safe = str_replace(str_replace(str_replace(text, "*/", "* /"), "/*", "/ *"), "??", "?");
    for (char *c = safe; *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            *c = '?';
    return safe;
}

void header_expand(header *state, const char *text) {
    for (; *text; text++) {
        if (*text == '@' || *text == '$')
            buf_text(&state->out, *text == '@' ? state->prefix : state->macro);
        else if (*text == '`')
            buf_text(&state->out, kiln_hash_hex(state->lib->interface).text);
        else
            buf_char(&state->out, *text);
    }
}

// clang-format off
static const char macros[] =
    "#define $_INTERFACE \"`\"\n"
    "\n"
    "#ifdef __cplusplus\n"
    "#define $_ASSERT(ok, what) static_assert(ok, what \" differs from the device's\")\n"
    "#define $_ALIGNAS alignas\n"
    "#define $_ALIGNOF alignof\n"
    "#define $_ZERO {}\n"
    "#else\n"
    "#define $_ASSERT(ok, what) _Static_assert(ok, what \" differs from the device's\")\n"
    "#define $_ALIGNAS _Alignas\n"
    "#define $_ALIGNOF _Alignof\n"
    "#define $_ZERO {0}\n"
    "#endif\n";
// clang-format on

static const char *config_macro(const header *state, const char *pair) {
    return str_format("%s_%s", str_upper(state->prefix), str_slice(pair, strchr(pair, '=')));
}

void header_write_macros(header *state) {
    header_expand(state, macros);
    EACH(i, state->lib->config) {
        const char *pair = state->lib->config.at[i];
        buf_format(&state->out, "%s#define %s %s\n", i ? "" : "\n", config_macro(state, pair),
                   strchr(pair, '=') + 1);
    }
}

/* A kernel whose identifier needs no respelling chooses first, so `a_b` never loses to `a::b`. */
static strings name_launchers(header *state) {
    entities kernels = state->lib->kernels;
    strings names = {.at = mem_alloc(kernels.count * sizeof(char *)), .count = kernels.count};
    map_tally(&state->taken, str_format("%s_check", state->prefix));
    for (int respelled = 0; respelled < 2; respelled++) {
        EACH(i, kernels) {
            const char *name = kernels.at[i]->name, *rest = name;
            while (is_word_char(*rest))
                rest++;
            if (respelled == (*rest != 0))
                names.at[i] = header_claim(
                    state, respelled ? name_identifier(str_replace(name, "()", "(void)")) : name,
                    "kernel");
        }
    }
    return names;
}

header header_open(library *lib) {
    header state = {.lib = lib, .prefix = library_prefix(lib)};
    state.macro = str_format("%s_KILN", str_upper(state.prefix));
    EACH(i, lib->config)
        map_tally(&state.taken, config_macro(&state, lib->config.at[i]));
    state.launchers = name_launchers(&state);
    EACH(i, lib->catalog) {
        catalog_entry *entry = lib->catalog.at[i];
        entry->c_name = header_claim(&state, name_identifier(entry->hint), "type");
        entry->defined = false;
    }
    return state;
}
