/* PTX: parses the top level, and spells visibility changes. */
#include "format.h"
#include "ir.h"

#include <stdlib.h>

enum { LARGEST_PARAMETER = 1 << 24 };

static const char linkages[] = " .visible .extern .weak .common ";
static const char spaces[] = " .global .const .shared .local .tex ";

static bool at_directive(const lexer *in) {
    return in->current.kind == TOKEN_WORD && *in->current.text.data == '.';
}

static bool at_name(const lexer *in) {
    return in->current.kind == TOKEN_WORD && !at_directive(in) && !is_digit(*in->current.text.data);
}

static bool expected(lexer *in, const char *what) {
    return lex_fail(in, in->current.text.data, str_format("expected %s", what));
}

static uint32_t take_number(lexer *in) {
    token number = in->current;
    unsigned long long value =
        is_digit(*number.text.data) ? strtoull(number.text.data, NULL, 0) : UINT64_MAX;
    if (value > LARGEST_PARAMETER)
        return expected(in, "a number up to 16,777,216");
    lex_take(in);
    return (uint32_t)value;
}

static void read_scalar_type(span word, ir_param *param) {
    if (span_in(word, " .texref .samplerref .surfref "))
        *param = (ir_param){.class = IR_BYTES, .size = 8, .align = 8};
    if (word.size < 3 || !strchr("busf", word.data[1]) || !is_digit(word.data[2]))
        return;
    char letter = word.data[1];
    param->size = (uint32_t)(strtoul(word.data + 2, NULL, 10) % 256 / 8) *
                  (word.data[word.size - 2] == 'x' ? 2 : 1);
    param->class = letter == 'f' ? IR_FLOAT : letter == 's' ? IR_SIGNED : IR_UNSIGNED;
}

static bool parse_param(lexer *in, ir_param *param) {
    uint32_t lanes = 1;
    bool pointer = false;
    if (!lex_accept(in, ".param"))
        return expected(in, ".param");
    while (at_directive(in)) {
        span word = lex_take(in).text;
        pointer = pointer || span_is(word, ".ptr");
        if (span_is(word, ".align")) {
            /* After .ptr, an alignment is that of the memory pointed at. */
            uint32_t align = take_number(in);
            param->align = pointer ? param->align : align;
        } else if (span_in(word, " .v2 .v4 ")) {
            lanes = (uint32_t)(word.data[2] - '0');
        } else {
            read_scalar_type(word, param);
        }
    }
    if (!at_name(in) || param->size == 0)
        return expected(in, "a parameter's type and name");
    lex_take(in);
    param->size *= lanes;
    param->align = param->align ? param->align : param->size;
    param->class = lanes > 1 ? IR_BYTES : pointer ? IR_POINTER : param->class;
    while (lex_accept(in, "[")) {
        uint64_t size = (uint64_t)param->size * take_number(in);
        if (size > LARGEST_PARAMETER || !lex_accept(in, "]"))
            return expected(in, "the ']' of a parameter of up to 16 MiB");
        *param = (ir_param){.class = IR_BYTES, .size = (uint32_t)size, .align = param->align};
    }
    return !in->failed;
}

static bool parse_params(lexer *in, ir_symbol *kernel) {
    if (!lex_accept(in, "(") || lex_accept(in, ")"))
        return true;
    do {
        ir_param param = {0};
        TRY(parse_param(in, &param));
        PUSH(kernel->params, param);
    } while (lex_accept(in, ","));
    return lex_accept(in, ")") || expected(in, "',' or ')'");
}

static bool parse_function(lexer *in, ir_symbol symbol, ir_module *out) {
    symbol.kind = span_is(lex_take(in).text, ".entry") ? IR_KERNEL : IR_FUNCTION;
    while (lex_is(in, ".attribute") || lex_is(in, "("))
        lex_skip(in);
    if (!at_name(in))
        return expected(in, "the function's name");
    symbol.name = span_str(lex_take(in).text);
    if (symbol.kind == IR_KERNEL)
        TRY(parse_params(in, &symbol));
    while (!lex_is(in, "{") && !lex_is(in, ";")) {
        if (!lex_more(in))
            return expected(in, "a body or ';'; is the file truncated?");
        /* A .pragma before the body brings its own semicolon. */
        if (lex_accept(in, ".pragma"))
            while (lex_more(in) && !span_is(lex_take(in).text, ";")) {
            }
        else
            lex_skip(in);
    }
    symbol.defined = lex_is(in, "{");
    lex_skip(in);
    symbol.statement =
        (span){symbol.linkage.data, (size_t)(in->previous_end - symbol.linkage.data)};
    if (span_is(symbol.linkage, ".extern"))
        symbol.fixed = "it is only declared here, and a function cannot be defined without a body";
    PUSH(out->symbols, symbol);
    return !in->failed;
}

static bool parse_declarator(lexer *in, ir_symbol *symbol) {
    if (!at_name(in))
        return expected(in, "the variable's name");
    symbol->name = span_str(lex_take(in).text);
    lexer ahead = *in;
    if (!symbol->defined && lex_accept(&ahead, "[") && lex_is(&ahead, "]"))
        symbol->fixed = symbol->shared_memory
                            ? "it is dynamic shared memory, which has no definition"
                            : "it is an array of unknown size";
    while (!lex_is(in, ",") && !lex_is(in, ";")) {
        if (!lex_more(in) || span_in(in->current.text, " .visible .entry .func "))
            return expected(in, "';'");
        lex_skip(in);
    }
    return true;
}

static bool parse_variables(lexer *in, ir_symbol common, ir_module *out) {
    const char *start = in->current.text.data;
    common.kind = IR_VARIABLE;
    common.defined = !span_is(common.linkage, ".extern");
    common.shared_memory = lex_is(in, ".shared");
    while (lex_more(in) && !at_name(in) && !lex_is(in, ";"))
        lex_skip(in);
    common.specifiers = (span){start, (size_t)(in->previous_end - start)};
    for (;;) {
        ir_symbol symbol = common;
        TRY(parse_declarator(in, &symbol));
        token separator = lex_take(in);
        symbol.statement =
            (span){common.linkage.data, (size_t)(token_end(separator) - common.linkage.data)};
        PUSH(out->symbols, symbol);
        if (span_is(separator.text, ";"))
            return true;
        common.comma = separator.text.data;
    }
}

static bool parse_declaration(lexer *in, ir_module *out) {
    ir_symbol symbol = {.linkage = {in->current.text.data, 0}, .lead = in->previous_end};
    if (span_in(in->current.text, linkages))
        symbol.linkage = lex_take(in).text;
    if (lex_is(in, ".entry") || lex_is(in, ".func"))
        return parse_function(in, symbol, out);
    if (span_in(in->current.text, spaces))
        return parse_variables(in, symbol, out);
    return expected(in, "a kernel, function, variable or directive");
}

static bool parse_section(lexer *in, ir_module *out) {
    const char *name = in->current.text.data;
    if (lex_is(in, "{"))
        return expected(in, "the section's name");
    while (lex_more(in) && !lex_is(in, "{"))
        lex_take(in);
    if (!lex_more(in))
        return expected(in, "the section's '{'");
    ir_section section = {.name = str_slice(name, in->previous_end),
                          .contents = {token_end(in->current), 0}};
    lex_skip(in);
    TRY(!in->failed);
    section.contents.size = (size_t)(in->previous_end - 1 - section.contents.data);
    PUSH(out->sections, section);
    return true;
}

/* For directives with no semicolon, whose operands run to the next directive. */
static void skip_operands(lexer *in) {
    while (lex_more(in) && !at_directive(in))
        lex_take(in);
}

static bool parse_statement(lexer *in, ir_module *out) {
    if (lex_accept(in, ".version")) {
        char *dot;
        unsigned long major = strtoul(in->current.text.data, &dot, 10);
        if (major == 0 || major > 99 || *dot != '.' || !is_digit(dot[1]))
            return expected(in, "a version such as 8.0");
        out->version = (unsigned)major * 10 + (unsigned)(dot[1] - '0');
        lex_take(in);
    } else if (lex_accept(in, ".target")) {
        do {
            span word = lex_take(in).text;
            if (span_starts(word, "sm_") || span_starts(word, "compute_"))
                out->target = span_str(word);
        } while (lex_accept(in, ","));
    } else if (lex_accept(in, ".file")) {
        unsigned number = take_number(in);
        if (in->current.kind == TOKEN_STRING)
            PUSH(out->files, (ir_source_file){.number = number, .quoted = in->current.text});
        skip_operands(in);
    } else if (lex_accept(in, ".section")) {
        return parse_section(in, out);
    } else if (span_in(in->current.text, " .address_size .pragma .alias .loc ")) {
        lex_take(in);
        skip_operands(in);
    } else if (!lex_accept(in, ";")) {
        return parse_declaration(in, out);
    }
    return true;
}

bool ptx_parse(lexer *in, ir_module *out) {
    while (lex_more(in))
        TRY(parse_statement(in, out));
    return !in->failed;
}

static const char *new_linkage(const ir_symbol *symbol) {
    bool external = span_is(symbol->linkage, ".extern");
    if (symbol->action == IR_EXPORT && (external || symbol->linkage.size == 0))
        return ".visible";
    return symbol->action == IR_HIDE && !external ? "" : span_str(symbol->linkage);
}

void ptx_edit(const ir_module *module, edits *out) {
    const char *previous = "";
    EACH(i, module->symbols) {
        const ir_symbol *symbol = &module->symbols.at[i];
        const char *linkage = new_linkage(symbol);
        if (symbol->comma && !str_equal(linkage, previous)) /* `.global .u32 a, b;` must be split */
            edit_add(out, (span){symbol->comma, 1},
                     str_format("; %s%s%s%s", linkage, *linkage ? " " : "",
                                span_str(symbol->specifiers), symbol->comma[1] == ' ' ? "" : " "));
        else if (!symbol->comma && !span_is(symbol->linkage, linkage))
            edit_add(out, *linkage ? symbol->linkage : ir_with_blank(symbol->linkage),
                     symbol->linkage.size ? linkage : ".visible ");
        previous = linkage;
    }
}

const char *ptx_stamp(kiln_hash fingerprint) {
    buffer out = {0};
    buf_text(&out, ".visible .global .align 4 .b8 " KILN_STAMP_SYMBOL "[16] = {");
    for (size_t i = 0; i < sizeof fingerprint.bytes; i++)
        buf_format(&out, "%s%u", i ? ", " : "", fingerprint.bytes[i]);
    buf_text(&out, "};");
    return out.data;
}
