#include "names.h"

#include "hash.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdlib.h>

/* From the C++ runtime, which has no C header. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
char *__cxa_demangle(const char *symbol, char *out, size_t *length, int *status);

/* Only the runtime's static part has this one, which needs no memory and can be cut short. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __gcclibcxx_demangle_callback(const char *symbol, void (*take)(const char *, size_t, void *),
                                  void *context) __attribute__((weak));

enum { LONGEST_IDENTIFIER = 96, HASH_DIGITS = 8 };

static const struct {
    const char *element, *vector;
} vectors[] = {
    {.element = "signed char", .vector = "char"},
    {.element = "char", .vector = "char"},
    {.element = "unsigned char", .vector = "uchar"},
    {.element = "short", .vector = "short"},
    {.element = "unsigned short", .vector = "ushort"},
    {.element = "int", .vector = "int"},
    {.element = "unsigned int", .vector = "uint"},
    {.element = "long", .vector = "long"},
    {.element = "unsigned long", .vector = "ulong"},
    {.element = "long long", .vector = "longlong"},
    {.element = "unsigned long long", .vector = "ulonglong"},
    {.element = "float", .vector = "float"},
    {.element = "double", .vector = "double"},
};

const char *name_vector_element(const char *name, unsigned *out_lanes) {
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        if (!str_starts(name, vectors[i].vector))
            continue;
        const char *lanes = name + strlen(vectors[i].vector);
        if (*lanes >= '1' && *lanes <= '4' && !lanes[1]) {
            *out_lanes = (unsigned)(*lanes - '0');
            return vectors[i].element;
        }
    }
    return NULL;
}

/* CUB, Thrust and rocPRIM put their version and the target list in an inline namespace. */
static bool is_unstable_namespace(span word) {
    static const char *const versioned[] = {"CUB_", "THRUST_", "ROCPRIM_", "_V_"};
    for (size_t i = 0; i < COUNT_OF(versioned); i++)
        if (span_starts(word, versioned[i]) && word.size > strlen(versioned[i]) + 6 &&
            is_digit(word.data[strlen(versioned[i])]))
            return true;
    return span_starts(word, "_INTERNAL") || span_starts(word, "_GLOBAL__N");
}

/* `at` follows "HIP_vector_type". Returns the end of its arguments, having written CUDA's name. */
static const char *respell_hip_vector(const char *at, buffer *out) {
    for (size_t i = 0; *at == '<' && i < COUNT_OF(vectors); i++) {
        if (!str_starts(at + 1, vectors[i].element))
            continue;
        const char *rest = at + 1 + strlen(vectors[i].element);
        if (str_starts(rest, ", ") && strchr(rest, '>')) {
            buf_format(out, "%s%c", vectors[i].vector, rest[2]);
            return strchr(rest, '>') + 1;
        }
    }
    buf_text(out, "HIP_vector_type");
    return at;
}

char *name_portable(const char *demangled) {
    static const char anonymous[] = "(anonymous namespace)::";
    buffer out = {0};
    buf_text(&out, "");
    for (const char *at = demangled; *at;) {
        span word = {at, 0};
        while (is_word_char(at[word.size]))
            word.size++;
        at += word.size;
        if (word.size == 0 && str_starts(at, anonymous))
            at += strlen(anonymous);
        else if (word.size == 0 && str_starts(at, " >"))
            at++;
        else if (word.size == 0)
            buf_char(&out, *at++);
        else if (str_starts(at, "::") && is_unstable_namespace(word))
            at += 2;
        else if (span_is(word, "HIP_vector_type"))
            at = respell_hip_vector(at, &out);
        else if (span_in(word, " hip_bfloat16 __hip_bfloat16 "))
            buf_text(&out, "__nv_bfloat16");
        else if (span_is(word, "__hip_bfloat162"))
            buf_text(&out, "__nv_bfloat162");
        else
            buf_add(&out, word.data, word.size);
    }
    return out.data;
}

/* Reads a length-prefixed identifier, and moves past it. Its size is 0 if there is none. */
static span take_identifier(const char **at) {
    char *end;
    size_t length = is_digit(**at) ? strtoul(*at, &end, 10) : 0;
    if (length == 0 || strnlen(end, length) < length)
        return (span){*at, 0};
    *at = end + length;
    return (span){end, length};
}

/* The C++ runtime gives up on symbols above 1,024 characters, which CUTLASS's are. The leading
 * qualified name is easy to read by hand, and a hash stands for the rest. */
static char *demangle_outline(const char *symbol) {
    buffer out = {0}, stable = {0};
    const char *at = symbol + 2;
    bool nested = *at == 'N';
    do {
        at += strspn(at, "NL");
        span word = take_identifier(&at);
        if (word.size == 0)
            break;
        if (!is_unstable_namespace(word))
            buf_format(&out, "%s%.*s", out.size ? "::" : "", (int)word.size, word.data);
    } while (nested);
    if (out.size == 0)
        return span_str(str_span(symbol));
    while (*at) {
        const char *next = at;
        if (is_unstable_namespace(take_identifier(&next)))
            at = next;
        else
            buf_char(&stable, *at++);
    }
    buf_format(&out, "<%.*s>(...)", HASH_DIGITS,
               kiln_hash_hex(kiln_hash_bytes(stable.data, stable.size)).text);
    return out.data;
}

typedef struct {
    buffer text;
    jmp_buf too_long;
} demangling;

/* A symbol can refer back to its own parts, so 300 characters may stand for terabytes. */
static void take_text(const char *text, size_t size, void *context) {
    demangling *state = context;
    if (state->text.size + size > NAME_MOST_BYTES)
        longjmp(state->too_long, 1);
    buf_add(&state->text, text, size);
}

static bool demangle_into(const char *symbol, demangling *state) {
    if (setjmp(state->too_long))
        return false;
    if (__gcclibcxx_demangle_callback)
        return __gcclibcxx_demangle_callback(symbol, take_text, state) == 0;
    char *full = __cxa_demangle(symbol, NULL, NULL, NULL);
    bool fits = full && strlen(full) <= NAME_MOST_BYTES;
    buf_text(&state->text, fits ? full : "");
    free(full);
    return fits;
}

static char *demangle(const char *symbol) {
    demangling state = {0};
    char *text = demangle_into(symbol, &state) ? name_portable(buf_str(&state.text))
                                               : demangle_outline(symbol);
    mem_free(state.text.data);
    return text;
}

/* From a closing bracket at end[-1], back to its partner. `begin` if there is none. */
static const char *group_start(const char *begin, const char *end) {
    char close = end[-1], open = close == ')' ? '(' : '<';
    for (size_t depth = 0; end-- > begin;) {
        depth += *end == close;
        if (*end == open && --depth == 0)
            return end;
    }
    return begin;
}

static symbol_name whole_name(const char *text) {
    return (symbol_name){.signature = text, .source = text, .base = text, .parameters = ""};
}

symbol_name name_of_symbol(const char *symbol) {
    bool mangled = str_starts(symbol, "_Z") && strlen(symbol) <= NAME_MOST_BYTES;
    const char *text = mangled ? demangle(symbol) : symbol;
    if (text == symbol || !*text)
        return whole_name(symbol);
    const char *end = text + strlen(text);
    const char *parameters = end[-1] == ')' ? group_start(text, end) : end;
    const char *arguments =
        parameters > text && parameters[-1] == '>' ? group_start(text, parameters) : parameters;
    /* A template's return type comes first, and ends at the last space outside brackets. */
    const char *start = arguments;
    while (start > text && start[-1] != ' ')
        start = start[-1] == '>' || start[-1] == ')' ? group_start(text, start) : start - 1;
    if (start == arguments)
        return whole_name(text);
    return (symbol_name){.signature = start,
                         .source = str_slice(start, parameters),
                         .base = str_slice(start, arguments),
                         .parameters = parameters};
}

/* Past the bracket that closes the one at `at`, or the end of the text. */
static const char *group_end(const char *at) {
    for (size_t depth = 0; *at; at++) {
        depth += strchr("<([{", *at) != NULL;
        if (strchr(">)]}", *at) && --depth == 0)
            return at + 1;
    }
    return at;
}

strings name_split_list(const char *list) {
    strings items = {0};
    const char *end = *list ? group_end(list) - 1 : list;
    for (const char *start = list + 1, *at = start; start < end;) {
        while (at < end && *at != ',')
            at = strchr("<([{", *at) ? group_end(at) : at + 1;
        PUSH(items, str_slice(start, at < end ? at : end));
        start = at < end ? at + 1 + strspn(at + 1, " ") : end;
        at = start;
    }
    return items;
}

char *name_across_vendors(const char *signature) {
    static const char *const respellings[][2] = {{"__hip_fp8", "__nv_fp8"}, {"[abi:cxx11]", ""}};
    for (size_t i = 0; i < COUNT_OF(respellings); i++)
        signature = str_replace(signature, respellings[i][0], respellings[i][1]);
    buffer out = {0};
    buf_text(&out, "");
    /* A function's address is "&f" if its name has a scope, and else "&(f(float))". Only nvcc
     * gives a static function a scope, which name_portable has dropped. */
    for (const char *at = signature; *at;) {
        size_t length = 0;
        while (str_starts(at, "&(") && is_word_char(at[2 + length]))
            length++;
        if (length && at[2 + length] == '(') {
            buf_format(&out, "&%.*s", (int)length, at + 2);
            at = group_end(at + 1);
        } else {
            buf_char(&out, *at++);
        }
    }
    return out.data;
}

/* How much of a symbol to pass over at `at` without taking a digit or a T for what it is not. */
static size_t mangled_token_length(const char *at) {
    const char *next = at;
    if (take_identifier(&next).size)
        return (size_t)(next - at);
    size_t number = strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if ((*at == 'S' || *at == 'A') && at[1 + number] == '_') /* a substitution; an array */
        return number + 2;
    if (*at == 'L' && at[1] != '_' && at[1] != 'N' && !is_digit(at[1])) /* a literal */
        return strcspn(at, "E");
    return 1;
}

/* T_, T0_ and so on stand for the template's parameters. A name in place of each keeps the
 * numbers of later substitutions as they are. */
const char *name_generic_parameters(const char *symbol, strings names) {
    buffer generic = {0};
    for (const char *at = symbol; *at;) {
        size_t digits = *at == 'T' ? strspn(at + 1, "0123456789") : 0;
        size_t position = digits ? strtoul(at + 1, NULL, 10) + 1 : 0;
        if (*at == 'T' && at[1 + digits] == '_' && position < names.count) {
            buf_format(&generic, "%zu%s", strlen(names.at[position]), names.at[position]);
            at += digits + 2;
        } else {
            size_t length = mangled_token_length(at);
            buf_add(&generic, at, length);
            at += length;
        }
    }
    const char *parameters = name_of_symbol(buf_str(&generic)).parameters;
    return *parameters && !strstr(parameters, "...") ? parameters : NULL;
}

bool name_matches(const char *glob, const char *symbol, const symbol_name *name) {
    const char *spellings[] = {symbol, name->base, name->source, name->signature};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (str_equal(glob, spellings[i]) || fnmatch(glob, spellings[i], 0) == 0)
            return true;
    return false;
}

char *name_identifier(const char *text) {
    buffer out = {0};
    bool gap = false;
    for (const char *at = text; *at; at++) {
        bool negative = *at == '-' && is_digit(at[1]) && at > text && !is_word_char(at[-1]);
        bool kept = (is_word_char(*at) && !(*at == '_' && (gap || !out.size))) || negative;
        bool foreign = (unsigned char)*at >= 0x80;
        if ((kept || foreign || *at == '*') && (gap || *at == '*') && out.size)
            buf_char(&out, '_');
        if (*at == '*')
            buf_text(&out, "ptr");
        else if (foreign)
            buf_format(&out, "%02x", (unsigned char)*at);
        else if (kept)
            buf_char(&out, (char)(negative ? 'm' : *at));
        gap = !kept && !foreign;
    }
    if (out.size == 0)
        return str_format("unnamed");
    if (out.size <= LONGEST_IDENTIFIER)
        return out.data;
    return str_format("%.*s_%.*s", LONGEST_IDENTIFIER - HASH_DIGITS - 1, out.data, HASH_DIGITS,
                      kiln_hash_hex(kiln_hash_bytes(text, strlen(text))).text);
}
