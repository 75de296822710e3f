/* The driver's time to load a module grows with the module, whichever kernel is wanted. So PTX with
 * many kernels is cut into parts. Each part is the whole file less the other parts' kernels, which
 * is only right if the kernels share no state: every part would get its own copy. */
#include "ir.h"
#include "names.h"

/* Every part repeats the device functions, so more parts than this would take quadratic room. */
enum { MOST_PARTS = 1024 };

typedef struct {
    const char *key;
    span text; /* with the comments before it */
    size_t part;
} entry;

typedef VEC(entry) entries;

static size_t occurrences(span text, const char *word) {
    size_t count = 0, length = strlen(word);
    for (const char *at = text.data;
         (at = memmem(at, (size_t)(text.data + text.size - at), word, length)); at += length)
        count++;
    return count;
}

/* Strings and the maths library's tables are constant, and shared memory lasts for one block. */
static bool is_state(const ir_module *module, const ir_symbol *symbol) {
    if (symbol->kind != IR_VARIABLE || symbol->shared_memory || str_starts(symbol->name, "$str") ||
        str_starts(symbol->name, "__cudart_") || str_starts(symbol->name, "__unnamed_"))
        return false;
    /* libcu++ leaves placeholders that nothing mentions. The host may look up any other variable.
     */
    return !str_starts(symbol->name, "_ZN9_INTERNAL") ||
           occurrences(module->text, symbol->name) > 1;
}

static int by_key(const void *left, const void *right) {
    return strcmp(((const entry *)left)->key, ((const entry *)right)->key);
}

static int by_place(const void *left, const void *right) {
    return ((const entry *)left)->text.data < ((const entry *)right)->text.data ? -1 : 1;
}

static span cut_part(span whole, entries kernels, size_t part) {
    buffer out = {0};
    const char *at = whole.data;
    EACH(i, kernels) {
        span text = kernels.at[i].text;
        if (kernels.at[i].part == part)
            continue;
        if (text.data > at) {
            buf_add(&out, at, (size_t)(text.data - at));
            buf_char(&out, '\n');
        }
        at = text.data + text.size;
    }
    buf_add(&out, at, (size_t)(whole.data + whole.size - at));
    return buf_span(&out);
}

/* A kernel's name outside its own body, comments aside, is its address being taken. */
static bool names_a_kernel(span text, const map *kernels) {
    size_t mentions = 0;
    for (lexer in = lex_open(LANGUAGE_PTX, "", text); lex_more(&in);) {
        span word = lex_take(&in).text;
        if (is_word_char(*word.data) && !is_digit(*word.data)) {
            char *name = span_str(word);
            mentions += map_count(kernels, name);
            mem_free(name);
        }
    }
    return mentions > kernels->count;
}

ir_parts ptx_split(const ir_module *module, size_t per_part) {
    entries kernels = {0};
    ir_parts parts = {0};
    map names = {0};
    bool whole = per_part == 0;
    EACH(i, module->sections) /* debug information refers to every kernel's code */
        whole = whole || !str_equal(module->sections.at[i].name, ".debug_str");
    EACH(i, module->symbols) {
        const ir_symbol *symbol = &module->symbols.at[i];
        if (symbol->kind == IR_KERNEL) {
            const char *end = symbol->statement.data + symbol->statement.size;
            PUSH(kernels, (entry){.key = symbol->name,
                                  .text = {symbol->lead, (size_t)(end - symbol->lead)}});
            whole = whole || map_tally(&names, symbol->name) > 1;
        }
    }
    whole = whole || kernels.count <= 2 * per_part;
    EACH(i, module->symbols)
        whole = whole || is_state(module, &module->symbols.at[i]);
    if (whole || names_a_kernel(module->text, &names)) {
        PUSH(parts, module->text);
        return parts;
    }
    /* In an order that is the same for every target, so that a part's images are alike. */
    EACH(i, kernels)
        kernels.at[i].key = name_of_symbol(kernels.at[i].key).signature;
    SORT(kernels, by_key);
    if (kernels.count > per_part * MOST_PARTS)
        per_part = round_up(kernels.count, MOST_PARTS) / MOST_PARTS;
    EACH(i, kernels)
        kernels.at[i].part = i / per_part;
    SORT(kernels, by_place);
    for (size_t part = 0; part * per_part < kernels.count; part++)
        PUSH(parts, cut_part(module->text, kernels, part));
    return parts;
}
