#include "step.h"

#include "types/declared.h"

bool step_open(const arguments *given, const char *recipe, job *out) {
    const char *launcher = option_value(given, "--launcher"),
               *source = option_value(given, "--source");
    *out = (job){.source = *source == '-' ? str_format("./%s", source) : source,
                 .output = option_value(given, "--output"),
                 .launcher = process_split(launcher ? launcher : ""),
                 .verbose = option_value(given, "--verbose") != NULL};
    TRY(recipe_load(recipe, &out->recipe) && file_make_parents(out->output));
    out->target_name = record_value(out->recipe, "target");
    return kiln_target_parse(out->target_name, &out->target) ||
           FAIL("%s: this is no target's recipe; delete it and run make again", recipe);
}

bool step_blame(const job *step) {
    bool named = str_starts(fail_message(), str_format("%s:", step->source));
    return named ? false : FAIL_IN(str_format("%s (%s)", step->source, step->target_name));
}

bool step_has_ir_source(const job *step) {
    return span_in(str_span(path_extension(step->source)), " ptx ll bc ");
}

bool step_declare(const job *step, const char *ir_path, signatures *out) {
    if (!step_has_ir_source(step))
        return toolchain_of(step->target.vendor)->declare(step, ir_path, out) ||
               FAIL_IN("cannot learn the kernels' types");
    span text;
    ir_module ir;
    TRY(file_read(ir_path, &text) && ir_parse(step->source, text, &ir));
    signatures_of_ir(&ir, NULL, NULL, out);
    return true;
}

void step_add_part(buffer *out, span image) {
    buf_add(out, &(uint64_t){image.size}, sizeof(uint64_t));
    buf_add(out, image.data, image.size);
    buf_char(out, 0);
}

bool step_read_parts(const char *path, pieces *out) {
    span bytes;
    TRY(file_read(path, &bytes));
    cursor in = cursor_at(bytes, 0);
    do {
        PUSH(*out, cursor_bytes(&in, cursor_little(&in, sizeof(uint64_t))));
        cursor_bytes(&in, 1);
    } while (cursor_more(&in));
    return !in.overrun ||
           FAIL("%s: this build file is damaged; delete it and run make again", path);
}

static const char *key_text(kiln_hash key, span contents) {
    return str_format("%s %s", kiln_hash_hex(key).text,
                      kiln_hash_hex(kiln_hash_bytes(contents.data, contents.size)).text);
}

bool step_is_done(const char *output, kiln_hash key, span *out_contents) {
    span notes;
    return file_read(str_format("%s.key", output), &notes) && file_read(output, out_contents) &&
           str_equal(record_value(record_parse(notes), "key"), key_text(key, *out_contents));
}

strings step_matched(const char *output) {
    span notes;
    return file_read(str_format("%s.key", output), &notes)
               ? record_values(record_parse(notes), "matched")
               : (strings){0};
}

bool step_finish(const char *output, span contents, kiln_hash key, span notes) {
    buffer text = {0};
    record_write(&text, "key", STRINGS(key_text(key, contents)));
    buf_add(&text, notes.data, notes.size);
    return file_write(str_format("%s.key", output), buf_span(&text)) &&
           file_write(output, contents);
}
