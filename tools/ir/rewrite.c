/* What PTX and LLVM IR share: telling them apart, matching globs, and placing the stamp. */
#include "file.h"
#include "format.h"
#include "ir.h"
#include "map.h"
#include "names.h"

static bool starts_llvm(const lexer *in) {
    return in->current.kind == TOKEN_WORD &&
           (strchr("@%$!", *in->current.text.data) ||
            span_in(in->current.text, " source_filename target define declare attributes module "));
}

bool ir_parse(const char *path, span text, ir_module *out) {
    if (span_starts(text, "BC\xc0\xde"))
        return FAIL("%s: this is LLVM bitcode; turn it into text with llvm-dis", path);
    if (span_starts(text, "\177ELF"))
        return FAIL("%s: this is a finished binary, not PTX or LLVM IR", path);
    *out = (ir_module){.language = LANGUAGE_PTX, .path = path, .text = text};
    lexer in = lex_open(LANGUAGE_PTX, path, text);
    out->end = in.end;
    if (in.current.kind == TOKEN_WORD && *in.current.text.data == '.')
        return ptx_parse(&in, out);
    TRY(!in.failed);
    out->language = LANGUAGE_LLVM;
    in = lex_open(LANGUAGE_LLVM, path, text);
    if (starts_llvm(&in))
        return llvm_parse(&in, out);
    TRY(!in.failed);
    return FAIL("%s: neither PTX, which starts with .version, nor LLVM IR; compile sources with "
                "`nvcc -ptx` or `hipcc -S -emit-llvm` first",
                path);
}

static size_t count_of(const char *text, char wanted) {
    size_t count = 0;
    for (; (text = strchr(text, wanted)); text++)
        count++;
    return count;
}

bool ir_read_source(const char *path, span *out) {
    TRY(file_read(path, out));
    if (memchr(out->data, 0, out->size))
        return true;
    const char *text =
        str_replace(out->data + (span_starts(*out, "\xef\xbb\xbf") ? 3 : 0), "\r\n", "\n");
    if (count_of(text, '\r') > count_of(text, '\n'))
        text = str_replace(text, "\r", "\n");
    mem_free((void *)out->data);
    *out = str_span(str_ends(text, "\n") ? text : str_join(STRINGS(text, ""), "\n"));
    return true;
}

static void decide(ir_symbol *symbol, bool defined_here, ir_policy *policy) {
    symbol->action =
        policy->export_kernels && symbol->kind == IR_KERNEL && !symbol->fixed ? IR_EXPORT : IR_KEEP;
    if (policy->rules.count == 0)
        return;
    symbol_name name = name_of_symbol(symbol->name);
    EACH(i, policy->rules) {
        ir_rule *rule = &policy->rules.at[i];
        if (!name_matches(rule->glob, symbol->name, &name))
            continue;
        const char *why = symbol->fixed;
        if (!why && rule->action == IR_HIDE && !defined_here)
            why = "it is defined elsewhere";
        else if (!why && symbol->kind == IR_VARIABLE && defined_here && !symbol->defined)
            why = "this declaration repeats a definition";
        if (why) {
            rule->obstacle = str_format("'%s' cannot change: %s", symbol->name, why);
        } else {
            rule->matched = true;
            symbol->action = rule->action;
        }
    }
}

span ir_rewrite(ir_module *module, ir_policy *policy) {
    map defined = {0};
    EACH(i, module->symbols)
        if (module->symbols.at[i].defined && policy->rules.count)
            map_tally(&defined, module->symbols.at[i].name);
    EACH(i, module->symbols)
        decide(&module->symbols.at[i], map_count(&defined, module->symbols.at[i].name) > 0, policy);
    edits changes = {0};
    (module->language == LANGUAGE_PTX ? ptx_edit : llvm_edit)(module, &changes);
    return edit_apply(changes, module->text);
}

bool ir_check_matched(const ir_module *module, const ir_policy *policy) {
    enum { LISTED = 12 };
    EACH(i, policy->rules) {
        const ir_rule *rule = &policy->rules.at[i];
        if (rule->matched)
            continue;
        if (rule->obstacle)
            return FAIL("%s: the pattern '%s' matches nothing that can change; %s", module->path,
                        rule->glob, rule->obstacle);
        strings known = {0};
        for (size_t s = 0; s < module->symbols.count && known.count <= LISTED; s++)
            PUSH(known,
                 known.count == LISTED ? "..." : name_of_symbol(module->symbols.at[s].name).base);
        return FAIL("%s: the pattern '%s' matches no symbol; the compiler drops unused ones. The "
                    "file has: %s",
                    module->path, rule->glob, known.count ? str_join(known, ", ") : "none");
    }
    return true;
}

static span whole_statement(const ir_module *module, const ir_symbol *variable) {
    const char *start = variable->statement.data;
    return module->language == LANGUAGE_PTX ? variable->statement
                                            : (span){start, strcspn(start, "\r\n")};
}

span ir_stamp(const ir_module *module, kiln_hash fingerprint) {
    const char *stamp = (module->language == LANGUAGE_PTX ? ptx_stamp : llvm_stamp)(fingerprint);
    edits changes = {0};
    EACH(i, module->symbols)
        if (!changes.count && module->symbols.at[i].kind == IR_VARIABLE &&
            str_equal(module->symbols.at[i].name, KILN_STAMP_SYMBOL))
            edit_add(&changes, whole_statement(module, &module->symbols.at[i]), stamp);
    if (!changes.count) {
        const char *first = strchr(module->text.data, '\n');
        const char *newline =
            first && first > module->text.data && first[-1] == '\r' ? "\r\n" : "\n";
        edit_add(&changes, (span){module->end, 0},
                 str_format("%s%s%s", module->end[-1] == '\n' ? "" : newline, stamp, newline));
    }
    return edit_apply(changes, module->text);
}
