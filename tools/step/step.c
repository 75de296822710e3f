#include "step.h"

#include "declared.h"
#include "image.h"
#include "variants.h"

/* Through a header, as <name>.config is: -DN=4 would also rewrite the toolkit's own headers. */
static bool add_variant(job *step) {
    const char *key = *record_value(step->recipe, "preprocess") ? "preprocess" : "compile";
    const char *path = str_format("%s.h", step->output);
    bool triton = str_equal(path_extension(step->source), "py");
    strings line = {0};
    if (!step->variant.count || !*record_value(step->recipe, key))
        return true;
    PUSH(line, key);
    if (triton) {
        EACH(i, step->variant)
            PUSH(line, str_format("-D%s", step->variant.at[i]));
    } else {
        strings_add(&line, STRINGS("-include", path));
        TRY(file_update(path, toolchain_defines(step->variant)));
    }
    PUSH(step->recipe, line);
    return true;
}

bool step_open(const arguments *given, const char *recipe, job *out) {
    const char *launcher = option_value(given, "--launcher"),
               *source = option_value(given, "--source");
    *out = (job){.source = *source == '-' ? str_format("./%s", source) : source,
                 .output = option_value(given, "--output"),
                 .launcher = process_split(launcher ? launcher : ""),
                 .verbose = option_value(given, "--verbose") != NULL};
    TRY(recipe_load(recipe, &out->recipe) && file_make_parents(out->output));
    out->relocatable = strings_have(record_values(out->recipe, "relocatable"), "1");
    out->variant = variant_of_label(option_value(given, "--variant"));
    TRY(add_variant(out));
    out->target_name = record_value(out->recipe, "target");
    if (!kiln_target_parse(out->target_name, &out->target))
        return FAIL("%s: this is no target's recipe; delete it and run make again", recipe);
    return true;
}

bool step_blame(const job *step) {
    bool named = str_starts(fail_message(), str_format("%s:", step->source));
    const char *variant = str_join(step->variant, ",");
    if (named && !*variant)
        return false;
    return FAIL_IN(
        str_format("%s (%s%s%s)", step->source, step->target_name, *variant ? ", " : "", variant));
}

bool step_has_ir_source(const job *step) {
    return toolchain_is_ir_source(step->source);
}

bool step_declare(const job *step, const char *ir_path, signatures *out) {
    if (!step_has_ir_source(step)) {
        if (!toolchain_of(step->target.vendor)->declare(step, ir_path, out))
            return FAIL_IN("cannot learn the kernels' types");
        return true;
    }
    span text;
    ir_module ir;
    TRY(file_read(ir_path, &text) && ir_parse(step->source, text, &ir));
    signatures_of_ir(&ir, NULL, NULL, out);
    return true;
}

kiln_hash step_hash(kiln_hash seed, records recipe, strings keys) {
    buffer text = {0};
    buf_add(&text, &seed, sizeof seed);
    EACH(i, keys)
        record_write(&text, keys.at[i], record_values(recipe, keys.at[i]));
    return kiln_hash_bytes(text.data, text.size);
}

bool step_stamp_and_assemble(const job *step, span ir, kiln_hash fingerprint, span *out) {
    const toolchain *tools = toolchain_of(step->target.vendor);
    const char *stamped = str_format("%s.%s", step->output, tools->ir_extension);
    TRY(tools->stamp(step, ir, fingerprint, &ir));
    TRY(file_write(stamped, ir));
    return tools->assemble(step, stamped, out);
}

bool step_add_image(const job *step, span bytes, kiln_hash fingerprint, buffer *out) {
    image result;
    TRY(image_parse(step->source, bytes, &result));
    step_add_blob(out, bytes);
    return packs_status("the assembler's output",
                        kiln_view_mismatch(KILN_ERROR_MISMATCH, fingerprint,
                                           result.record.fingerprint, "its stamp is wrong"));
}

void step_add_blob(buffer *out, span bytes) {
    buf_add(out, &(uint64_t){bytes.size}, sizeof(uint64_t));
    buf_add(out, bytes.data, bytes.size);
    buf_char(out, 0);
}

bool step_read_blobs(const char *path, pieces *out) {
    span bytes;
    TRY(file_read(path, &bytes));
    cursor in = cursor_at(bytes, 0);
    do {
        PUSH(*out, cursor_bytes(&in, cursor_little(&in, sizeof(uint64_t))));
        cursor_bytes(&in, 1);
    } while (cursor_more(&in));
    if (in.overrun)
        return FAIL("%s: this build file is damaged; delete it and run make again", path);
    return true;
}

static const char *key_text(kiln_hash key, span contents) {
    return str_format("%s %s", kiln_hash_hex(key).text,
                      kiln_hash_hex(kiln_hash_bytes(contents.data, contents.size)).text);
}

bool step_is_done(const char *output, kiln_hash key, span *out_contents) {
    if (tracking_always() || !file_read(output, out_contents))
        return false;
    return str_equal(record_value(step_notes(output), "key"), key_text(key, *out_contents));
}

records step_notes(const char *output) {
    span notes;
    return file_read(str_format("%s.key", output), &notes) ? record_parse(notes) : (records){0};
}

bool step_finish(const char *output, span contents, kiln_hash key, span notes) {
    buffer text = {0};
    record_write(&text, "key", STRINGS(key_text(key, contents)));
    buf_add(&text, notes.data, notes.size);
    return file_write(str_format("%s.key", output), buf_span(&text)) &&
           file_write(output, contents);
}
