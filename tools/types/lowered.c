/* Learning types from DWARF costs a second front-end run. But nvcc can also write the device code,
 * lowered to C, during the first. That text is undocumented and has no layouts, so it is trusted
 * only for kernels that take scalars and pointers to scalars. Anything else, in any kernel, leaves
 * the whole source to DWARF. Both ways give the same signature. */
#include "declared.h"

#include "names.h"

static const char scalar_words[] = " unsigned signed char short int long float double void ";

static type *scalar_of(const char *words) {
    static const struct {
        const char *name;
        uint64_t size;
    } known[] = {{.name = "char", .size = 1},
                 {.name = "signed char", .size = 1},
                 {.name = "unsigned char", .size = 1},
                 {.name = "short", .size = 2},
                 {.name = "unsigned short", .size = 2},
                 {.name = "int", .size = 4},
                 {.name = "unsigned int", .size = 4},
                 {.name = "long", .size = 8},
                 {.name = "unsigned long", .size = 8},
                 {.name = "long long", .size = 8},
                 {.name = "unsigned long long", .size = 8},
                 {.name = "float", .size = 4},
                 {.name = "double", .size = 8}};
    words = str_equal(words, "unsigned") ? "unsigned int" : words;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_equal(words, known[i].name))
            return type_new(TYPE_SCALAR, known[i].name, known[i].size, NULL);
    return str_equal(words, "void") ? type_new(TYPE_VOID, "", 0, NULL) : NULL;
}

/* Which of const and volatile is outermost is the compiler's choice, so both together are DWARF's.
 */
static type *take_qualifier(lexer *in, type *of, span earlier) {
    span word = span_in(in->current.text, " const volatile ") ? lex_take(in).text : (span){"", 0};
    lex_accept(in, "__restrict__");
    if (!of || (word.size && earlier.size) || span_in(in->current.text, " const volatile "))
        return NULL;
    word = word.size ? word : earlier;
    return word.size ? type_qualified(span_is(word, "const") ? TYPE_CONST : TYPE_VOLATILE, of) : of;
}

/* Reads "const float *x". The type is NULL unless it is a simple one. */
static field take_declaration(lexer *in, const map *typedefs) {
    span qualifier =
        span_in(in->current.text, " const volatile ") ? lex_take(in).text : (span){"", 0};
    strings words = {0};
    while (span_in(in->current.text, scalar_words))
        PUSH(words, span_str(lex_take(in).text));
    type *of = words.count                      ? scalar_of(str_join(words, " "))
               : in->current.kind == TOKEN_WORD ? map_get(typedefs, span_str(lex_take(in).text))
                                                : NULL;
    for (of = take_qualifier(in, of, qualifier); of && lex_accept(in, "*");)
        of = take_qualifier(in, type_new(TYPE_POINTER, "", 8, of), (span){"", 0});
    const char *name = in->current.kind == TOKEN_WORD ? span_str(lex_take(in).text) : "";
    return (field){.name = name, .type = span_in(in->current.text, " , ) ; ") ? of : NULL};
}

static void take_typedef(lexer *in, map *typedefs) {
    field alias = take_declaration(in, typedefs);
    if (!alias.type)
        return;
    if (str_equal(alias.name, "__nv_bool"))
        alias.type = type_new(TYPE_SCALAR, "bool", 1, NULL);
    map_put(typedefs, alias.name,
            type_through_typedef(name_of_symbol(alias.name).source, alias.type));
}

/* A scoped enum is lowered to its integer, and only a mangled name would show it. */
static bool hides_nothing(const char *symbol, bool has_enums) {
    strings words = str_split(name_of_symbol(symbol).parameters, " (),*&");
    EACH(i, words)
        if (!span_in(str_span(words.at[i]), scalar_words) &&
            !span_in(str_span(words.at[i]), " bool const volatile "))
            return false;
    return str_starts(symbol, "_Z") || !has_enums;
}

static bool take_kernel(lexer *in, const map *typedefs, bool has_enums, signatures *out) {
    while (lex_more(in) && !lex_accept(in, "void"))
        lex_skip(in);
    const char *symbol = span_str(lex_take(in).text);
    lexer after = *in;
    lex_skip(&after);
    signature *kernel = NEW(signature);
    kernel->key = name_of_symbol(symbol).signature;
    kernel->from_source = true;
    if (!lex_is(&after, "{")) { /* a prototype */
        *in = after;
        return true;
    }
    TRY(hides_nothing(symbol, has_enums) && lex_accept(in, "("));
    do {
        field param = take_declaration(in, typedefs);
        bool unnamed = str_starts(param.name, "__T") && is_digit(param.name[3]);
        TRY(param.type && (unnamed || !str_starts(param.name, "__")));
        if (param.type->kind != TYPE_VOID)
            PUSH(kernel->params,
                 (field){.name = unnamed ? "" : param.name, .type = type_unqualified(param.type)});
    } while (lex_accept(in, ","));
    PUSH(*out, kernel);
    return lex_accept(in, ")");
}

bool signatures_of_lowered_c(span text, const ir_module *ptx, signatures *out) {
    map typedefs = {0}, found = {0};
    signatures all = {0};
    bool has_enums = false;
    lexer in = lex_open(LANGUAGE_CXX, ptx->path, text);
    while (lex_more(&in)) {
        if (lex_accept(&in, "typedef"))
            take_typedef(&in, &typedefs);
        else if (lex_accept(&in, "enum"))
            has_enums = has_enums || !span_starts(in.current.text, "_ZN2nv");
        else if (lex_accept(&in, "__global__"))
            TRY(take_kernel(&in, &typedefs, has_enums, &all));
        else
            lex_skip(&in);
    }
    EACH(i, all)
        map_put(&found, all.at[i]->key, all.at[i]);
    EACH(i, ptx->symbols) {
        const ir_symbol *kernel = &ptx->symbols.at[i];
        if (kernel->kind != IR_KERNEL || !kernel->defined)
            continue;
        signature *known = map_get(&found, name_of_symbol(kernel->name).signature);
        TRY(known && known->params.count == kernel->params.count);
        EACH(p, known->params)
            TRY(known->params.at[p].type->size == kernel->params.at[p].size);
        known->internal = !kernel->linkage.size;
        PUSH(*out, known);
    }
    return !in.failed;
}
