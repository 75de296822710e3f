/* LLVM IR: parses the top level, and spells visibility changes. */
#include "format.h"
#include "ir.h"

#include <stdlib.h>

static const char linkages[] = " private internal available_externally linkonce weak common "
                               "appending extern_weak linkonce_odr weak_odr external ";

static bool at_global(const lexer *in) {
    return in->current.kind == TOKEN_WORD && *in->current.text.data == '@';
}

const char *llvm_name(span text) {
    const char *at = text.data + (*text.data != '"'), *end = text.data + text.size;
    if (at == end || *at != '"')
        return str_slice(at, end);
    buffer out = {0};
    for (at++, end--; at < end; at++) {
        char c = *at;
        if (c == '\\' && at[1] == '\\') {
            at++;
        } else if (c == '\\' && end - at > 2) {
            c = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
            at += 2;
        }
        buf_char(&out, c);
    }
    return buf_str(&out);
}

static span take_one_of(lexer *in, const char *words) {
    return span_in(in->current.text, words) ? lex_take(in).text : (span){in->current.text.data, 0};
}

static void parse_linkage(lexer *in, ir_symbol *symbol) {
    symbol->linkage = take_one_of(in, linkages);
    take_one_of(in, " dso_local dso_preemptable ");
    symbol->visibility = take_one_of(in, " default hidden protected ");
    if (span_in(symbol->linkage, " appending available_externally "))
        symbol->fixed = "its linkage has a meaning of its own";
}

static void name_symbol(ir_symbol *symbol, span word) {
    symbol->name = llvm_name(word);
    if (str_starts(symbol->name, "llvm.") || is_digit(word.data[1]))
        symbol->fixed = "it belongs to the compiler";
}

static void skip_type(lexer *in) {
    size_t angles = 0;
    do {
        angles += lex_is(in, "<");
        angles -= angles && lex_is(in, ">");
        lex_skip(in);
    } while (angles && lex_more(in));
    while (lex_is(in, "*") || lex_is(in, "addrspace") || lex_is(in, "("))
        lex_skip(in);
}

static bool parse_variable(lexer *in, span name, ir_module *out) {
    ir_symbol symbol = {.kind = IR_VARIABLE};
    bool marked = false;
    parse_linkage(in, &symbol);
    name_symbol(&symbol, name);
    symbol.defined = !span_in(symbol.linkage, " external extern_weak ");
    while (!span_in(in->current.text, " global constant alias ifunc ")) {
        if (!lex_more(in) || at_global(in))
            return lex_fail(in, name.data, "expected 'global', 'constant' or 'alias' after this");
        marked = marked || lex_is(in, "externally_initialized");
        if (lex_accept(in, "addrspace") && lex_accept(in, "("))
            symbol.shared_memory = lex_is(in, "3");
        lex_skip(in);
    }
    bool alias = span_in(in->current.text, " alias ifunc ");
    symbol.defined = symbol.defined || alias;
    symbol.storage = marked ? NULL : in->current.text.data;
    lex_take(in);
    if (!lex_more(in))
        return lex_fail(in, in->end, "expected a type; is the file truncated?");
    lexer ahead = *in;
    skip_type(in);
    symbol.initializer = in->previous_end;
    symbol.statement = name;
    if (symbol.shared_memory)
        symbol.fixed = "it is shared memory (LDS), which has no symbol in a code object";
    else if (!symbol.defined && lex_accept(&ahead, "[") && lex_is(&ahead, "0"))
        symbol.fixed = "it is an array of unknown size";
    PUSH(out->symbols, symbol);
    return !in->failed;
}

static ir_param classify(span type) {
    if (span_starts(type, "ptr") || type.data[type.size - 1] == '*')
        return (ir_param){.class = IR_POINTER};
    if (span_in(type, " float double "))
        return (ir_param){.class = IR_FLOAT, .size = *type.data == 'f' ? 4 : 8};
    if (span_in(type, " i8 i16 i32 i64 "))
        return (ir_param){.class = IR_UNSIGNED,
                          .size = (uint32_t)strtoul(type.data + 1, NULL, 10) / 8};
    return (ir_param){.class = IR_BYTES};
}

static void parse_params(lexer *in, ir_symbol *kernel) {
    lex_take(in);
    while (lex_more(in) && !lex_accept(in, ")")) {
        const char *type = in->current.text.data;
        skip_type(in);
        if (in->failed)
            return;
        ir_param param = classify((span){type, (size_t)(in->previous_end - type)});
        uint32_t align = 0;
        while (lex_more(in) && !lex_is(in, ")") && !lex_accept(in, ",")) {
            if (lex_is(in, "byref") || lex_is(in, "byval"))
                param.class = IR_BYTES;
            if (lex_accept(in, "align"))
                align = (uint32_t)strtoul(in->current.text.data, NULL, 10);
            lex_skip(in);
        }
        param.align = param.class == IR_BYTES ? align : 0;
        PUSH(kernel->params, param);
    }
}

/* Takes a token or a group, which may be a function attribute. */
static void take_attribute(lexer *in, ir_module *out) {
    bool cpu = lex_is(in, "\"target-cpu\"");
    lex_skip(in);
    if (cpu && lex_accept(in, "=") && in->current.kind == TOKEN_STRING && !out->cpu)
        out->cpu = llvm_name(in->current.text);
}

static bool parse_function(lexer *in, ir_module *out) {
    token keyword = lex_take(in);
    ir_symbol symbol = {.kind = IR_FUNCTION, .defined = span_is(keyword.text, "define")};
    parse_linkage(in, &symbol);
    while (lex_more(in) && !at_global(in)) {
        if (span_in(in->current.text, " amdgpu_kernel ptx_kernel "))
            symbol.kind = IR_KERNEL;
        lex_skip(in);
    }
    token name = lex_take(in);
    if (!lex_is(in, "("))
        return lex_fail(in, keyword.text.data,
                        "expected a function's name and parameters after this");
    name_symbol(&symbol, name.text);
    if (symbol.kind == IR_KERNEL)
        parse_params(in, &symbol);
    while (symbol.defined && !lex_is(in, "{")) {
        if (!lex_more(in))
            return lex_fail(in, keyword.text.data,
                            "this function has no body; is the file truncated?");
        take_attribute(in, out);
    }
    if (!symbol.defined)
        symbol.fixed = "it is only declared here, and a function cannot be defined without a body";
    PUSH(out->symbols, symbol);
    return true;
}

static void parse_attributes(lexer *in, ir_module *out) {
    while (lex_more(in) && !lex_accept(in, "}"))
        if (!lex_accept(in, "{"))
            take_attribute(in, out);
}

bool llvm_parse(lexer *in, ir_module *out) {
    while (lex_more(in)) {
        if (at_global(in)) {
            token name = lex_take(in);
            if (lex_accept(in, "="))
                TRY(parse_variable(in, name.text, out));
        } else if (lex_is(in, "define") || lex_is(in, "declare")) {
            TRY(parse_function(in, out));
        } else if (lex_accept(in, "attributes")) {
            parse_attributes(in, out);
        } else if (lex_accept(in, "triple")) {
            if (lex_accept(in, "=") && in->current.kind == TOKEN_STRING)
                out->target = llvm_name(in->current.text);
        } else {
            lex_skip(in);
        }
    }
    return !in->failed;
}

static void set_word(edits *out, span old, const char *word) {
    if (!*word)
        edit_add(out, ir_with_blank(old), "");
    else if (!span_is(old, word))
        edit_add(out, old, old.size ? word : str_format("%s ", word));
}

/* HIP's own kernels and variables are `protected`: in the dynamic symbol table, yet bound locally.
 */
static void export_symbol(const ir_symbol *symbol, edits *out) {
    bool local = span_in(symbol->linkage, " internal private ");
    if (local || !symbol->defined)
        set_word(out, symbol->linkage, "");
    else if (span_starts(symbol->linkage, "linkonce")) /* which may be dropped when unused */
        set_word(out, symbol->linkage, span_is(symbol->linkage, "linkonce") ? "weak" : "weak_odr");
    if (local || !symbol->defined || span_is(symbol->visibility, "hidden"))
        set_word(out, symbol->visibility, "protected");
    if (symbol->defined)
        return;
    /* The host will fill it in, so the optimizer must not trust the zeros. */
    if (symbol->storage)
        edit_add(out, (span){symbol->storage, 0}, "externally_initialized ");
    edit_add(out, (span){symbol->initializer, 0}, " zeroinitializer");
}

void llvm_edit(const ir_module *module, edits *out) {
    EACH(i, module->symbols) {
        const ir_symbol *symbol = &module->symbols.at[i];
        if (symbol->action == IR_EXPORT) {
            export_symbol(symbol, out);
        } else if (symbol->action == IR_HIDE && !span_in(symbol->linkage, " internal private ")) {
            set_word(out, symbol->linkage, "internal");
            set_word(out, symbol->visibility, "");
        }
    }
}

const char *llvm_stamp(kiln_hash fingerprint) {
    buffer out = {0};
    buf_text(&out, "@" KILN_STAMP_SYMBOL
                   " = protected addrspace(1) externally_initialized global [16 x i8] c\"");
    for (size_t i = 0; i < sizeof fingerprint.bytes; i++)
        buf_format(&out, "\\%02X", fingerprint.bytes[i]);
    buf_text(&out, "\", align 4");
    return out.data;
}
