#include "instructions.h"

#include <fnmatch.h>

static const char llvm_opcodes[] =
    " ret br switch indirectbr invoke callbr resume unreachable fneg add fadd sub fsub mul fmul "
    "udiv "
    "sdiv fdiv urem srem frem shl lshr ashr and or xor extractelement insertelement shufflevector "
    "extractvalue insertvalue alloca load store fence cmpxchg atomicrmw getelementptr trunc zext "
    "sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast icmp "
    "fcmp phi select freeze call va_arg ";

typedef struct {
    code_unit *unit;
    map seen;
} recorder;

/* `word` is the recorder's to keep or free. */
static void record(recorder *to, strings *list, char *word) {
    const char *key = str_format("%c%s", list == &to->unit->mentions ? '@' : ' ', word);
    if (!map_count(&to->seen, key)) {
        map_tally(&to->seen, key);
        PUSH(*list, word);
    } else {
        mem_free((void *)key);
        mem_free(word);
    }
}

static recorder add_unit(code_graph *graph, const char *key, const ir_symbol *symbol) {
    code_unit *unit = NEW(code_unit);
    unit->symbol = symbol;
    map_put(&graph->by_key, key, unit);
    if (symbol && symbol->kind == IR_KERNEL)
        PUSH(graph->kernels, unit);
    return (recorder){.unit = unit};
}

static bool starts_line(const lexer *in) {
    return memchr(in->previous_end, '\n', (size_t)(in->current.text.data - in->previous_end));
}

static void take_ptx_operands(lexer *in, recorder *to) {
    while (lex_more(in) && !lex_accept(in, ";")) {
        span word = lex_take(in).text;
        if (is_word_char(*word.data) ? !is_digit(*word.data) : *word.data == '$')
            record(to, &to->unit->mentions, span_str(word));
    }
}

static bool at_double_colon(const lexer *in) {
    return lex_is(in, ":") && in->current.text.data[1] == ':';
}

static void read_ptx_statement(lexer *in, recorder *to) {
    if (lex_accept(in, ".loc") || lex_accept(in, ".file")) { /* which end with their line */
        while (lex_more(in) && !starts_line(in))
            lex_take(in);
        return;
    }
    if (lex_accept(in, "@")) {
        lex_accept(in, "!");
        lex_take(in);
    }
    token first = lex_take(in);
    if (first.kind != TOKEN_WORD || lex_accept(in, ":")) /* a brace, or a label */
        return;
    if (*first.text.data != '.') {
        buffer name = {0};
        buf_add(&name, first.text.data, first.text.size);
        while (lex_more(in) && (*in->current.text.data == '.' || at_double_colon(in))) {
            for (int tokens = at_double_colon(in) ? 3 : 1; tokens--;) {
                span piece = lex_take(in).text;
                buf_add(&name, piece.data, piece.size);
            }
        }
        record(to, &to->unit->instructions, name.data);
    }
    take_ptx_operands(in, to);
}

static void read_ptx(const ir_module *module, code_graph *graph) {
    EACH(i, module->symbols) {
        const ir_symbol *symbol = &module->symbols.at[i];
        if (!symbol->defined)
            continue;
        recorder to = add_unit(graph, symbol->name, symbol);
        lexer in = lex_open(LANGUAGE_PTX, module->path, symbol->statement);
        while (lex_more(&in) && !lex_is(&in, "{") && !lex_is(&in, "="))
            lex_skip(&in);
        if (symbol->kind == IR_VARIABLE)
            take_ptx_operands(&in, &to);
        while (lex_more(&in))
            read_ptx_statement(&in, &to);
    }
}

/* The first word of each line that is no label, directive or comment. */
static void read_inline_assembly(span quoted, recorder *to) {
    const char *text =
        str_replace(str_slice(quoted.data + 1, quoted.data + quoted.size - 1), "\\09", " ");
    strings lines = str_split(str_replace(text, "\\0A", "\n"), "\n");
    EACH(i, lines) {
        strings words =
            str_split(str_slice(lines.at[i], lines.at[i] + strcspn(lines.at[i], ";/")), " \t");
        size_t first = words.count && str_ends(words.at[0], ":");
        if (first < words.count && is_word_char(*words.at[first]))
            record(to, &to->unit->instructions, span_str(str_span(words.at[first])));
    }
}

/* Every name has a sigil, and a label ends in a colon, so a bare opcode can be nothing else. */
static void read_llvm_token(lexer *in, recorder *to) {
    span word = lex_take(in).text;
    if (span_starts(word, "@llvm.")) {
        record(to, &to->unit->instructions, str_slice(word.data + 1, word.data + word.size));
    } else if (*word.data == '@') {
        record(to, &to->unit->mentions, span_str(word));
    } else if (lex_is(in, ":") || !is_word_char(*word.data)) {
        return;
    } else if (span_is(word, "asm")) {
        while (in->current.kind == TOKEN_WORD)
            lex_take(in);
        if (in->current.kind == TOKEN_STRING)
            read_inline_assembly(in->current.text, to);
    } else if (span_is(word, "atomicrmw")) {
        lex_accept(in, "volatile");
        record(to, &to->unit->instructions,
               str_format("atomicrmw.%s", span_str(lex_take(in).text)));
    } else if (span_in(word, llvm_opcodes)) {
        record(to, &to->unit->instructions, span_str(word));
    }
}

static void read_llvm_function(lexer *in, const ir_symbol *symbol, code_graph *graph) {
    while (lex_more(in) && *in->current.text.data != '@')
        lex_skip(in);
    recorder to = add_unit(graph, span_str(lex_take(in).text), symbol);
    while (lex_more(in) && !lex_is(in, "{"))
        lex_skip(in);
    lexer after = *in;
    lex_skip(&after);
    while (lex_more(in) && in->current.text.data < after.previous_end)
        read_llvm_token(in, &to);
}

static void read_llvm(const ir_module *module, code_graph *graph) {
    size_t next = 0;
    for (lexer in = lex_open(LANGUAGE_LLVM, module->path, module->text); lex_more(&in);) {
        span word = lex_take(&in).text;
        if (span_is(word, "define")) {
            /* The parser has listed the symbols in this order, and where each one's words start. */
            while (next < module->symbols.count &&
                   module->symbols.at[next].linkage.data < in.current.text.data)
                next++;
            read_llvm_function(&in, next < module->symbols.count ? &module->symbols.at[next] : NULL,
                               graph);
        } else if (*word.data == '@' && lex_accept(&in, "=")) {
            recorder to = add_unit(graph, span_str(word), NULL);
            for (int depth = 0; lex_more(&in) && (depth > 0 || !starts_line(&in)); lex_take(&in)) {
                char c = *in.current.text.data;
                depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
                if (c == '@')
                    record(&to, &to.unit->mentions, span_str(in.current.text));
            }
        }
    }
}

code_graph instructions_read(const ir_module *module) {
    code_graph graph = {0};
    (module->language == LANGUAGE_PTX ? read_ptx : read_llvm)(module, &graph);
    return graph;
}

code_units instructions_reach(const code_graph *graph, code_unit *kernel) {
    code_units reached = {0};
    PUSH(reached, kernel);
    EACH(i, reached) {
        strings mentions = reached.at[i]->mentions;
        EACH(m, mentions) {
            code_unit *next = map_get(&graph->by_key, mentions.at[m]);
            if (!next || next->visitor == kernel ||
                (next->symbol && next->symbol->kind == IR_KERNEL))
                continue;
            next->visitor = kernel;
            PUSH(reached, next);
        }
    }
    return reached;
}

/* "shared" also matches PTX's "shared::cta". */
static bool field_matches(const char *glob, const char *text) {
    return fnmatch(glob, text, 0) == 0 ||
           fnmatch(glob, str_slice(text, text + strcspn(text, ":")), 0) == 0;
}

bool instruction_matches(const char *pattern, const char *instruction) {
    strings wanted = str_split(pattern, "."), fields = str_split(instruction, ".");
    /* An intrinsic may be named without its "llvm." or "llvm.amdgcn.". */
    size_t last_start =
        str_starts(instruction, "llvm.amdgcn.") ? 2 : str_starts(instruction, "llvm.");
    size_t found = 0;
    for (size_t i = 0; i < fields.count && found < wanted.count && (found || i <= last_start); i++)
        found += field_matches(wanted.at[found], fields.at[i]);
    return found && found == wanted.count;
}
