#include "import.h"

#include "image.h"
#include "scratch.h"
#include "triton.h"
#include "unwrap.h"

#include <stdio.h>

bool import_takes(const char *path) {
    return span_in(str_span(path_extension(path)),
                   " cubin hsaco co fatbin hipfb metallib o a so ") ||
           strstr(path_base(path), ".so.") || triton_takes(path);
}

static bool add_image(module *to, const char *origin, span bytes) {
    image *next = NEW(image);
    if (!span_starts(bytes, ELFMAG) &&
        memmem(bytes.data, bytes.size, SCRATCH_MARKER " %", strlen(SCRATCH_MARKER " %")))
        return FAIL(
            "%s: its scratch memory has no plan yet; list it in <name>.sources as a .ptx file",
            origin);
    TRY(image_parse(origin, bytes, next));
    EACH(i, to->images) {
        const image *other = to->images.at[i];
        kiln_target_text target = kiln_target_name(&next->target);
        if (span_equal(other->bytes, next->bytes))
            return true;
        if (str_equal(kiln_target_name(&other->target).text, target.text))
            return FAIL("%s and %s are both the %s image of one module; build the file with one",
                        other->origin, origin, target.text);
    }
    PUSH(to->images, next);
    return true;
}

static bool add_payload(module *to, const char *origin, span bytes, const ir_finisher *finisher) {
    pieces finished = {0};
    if (!finisher || !image_is_llvm(bytes))
        return add_image(to, origin, bytes);
    TRY(finisher->run(finisher->context, origin, bytes, &finished));
    EACH(i, finished)
        TRY(add_image(to, origin, finished.at[i]));
    return true;
}

static bool read_unit(const unit *from, const char *where, const ir_finisher *finisher,
                      module *out) {
    strings left_out = {0};
    EACH(i, from->payloads) {
        const payload *next = &from->payloads.at[i];
        const char *origin = next->label ? str_format("%s, %s", where, next->label) : where;
        const char *options = next->jit_options.size ? span_str(next->jit_options) : "";
        if (options[strspn(options, " ")])
            fprintf(stderr,
                    "kiln: %s has options for the driver's compiler, which a pack leaves out; "
                    "`kiln shrink` keeps them\n",
                    origin);
        if (next->foreign)
            PUSH(left_out, str_format("%s is %s", origin, next->foreign));
        else
            TRY(add_payload(out, origin, next->bytes, finisher));
    }
    if (left_out.count && !out->images.count)
        return FAIL("%s; build it for a real architecture too", left_out.at[0]);
    EACH(i, left_out)
        fprintf(stderr, "kiln: %s; it is left out\n", left_out.at[i]);
    return true;
}

/* Every host file that nvcc compiles or links gets a fatbin, whether it has device code or not. */
static bool has_symbols(const module *of) {
    EACH(i, of->images)
        if (of->images.at[i]->kernels.count || of->images.at[i]->globals.count)
            return true;
    return false;
}

/* An archive's modules are named after its members, so that adding one renames no other. */
static const char *part_of(const unit *from, map *taken) {
    const char *base = from->member ? path_base(from->member) : "";
    const char *part = str_format("%s%.*s", *base ? "-" : "", (int)strcspn(base, "."), base);
    const char *unique = part;
    while (map_tally(taken, unique) > 1)
        unique = str_format("%s-part%zu", part, map_count(taken, part) + (unique != part));
    return unique;
}

bool import_bytes(const char *path, span bytes, const ir_finisher *finisher, imported *out) {
    units found;
    map parts = {0};
    if (!unwrap(bytes, &found))
        return FAIL_IN(path);
    EACH(i, found) {
        const unit *from = &found.at[i];
        const char *where = from->member      ? str_format("%s(%s)", path, from->member)
                            : found.count > 1 ? str_format("%s, unit %zu", path, i + 1)
                                              : path;
        module *next = NEW(module);
        *next = (module){.source = path, .prebuilt = true};
        TRY(read_unit(from, where, finisher, next));
        if (has_symbols(next) || (found.count == 1 && next->images.count)) {
            next->part = part_of(from, &parts);
            PUSH(*out, next);
        }
    }
    if (!parts.count)
        return FAIL("%s: it holds no CUDA or HIP kernel; check that it is the file that "
                    "was meant, or use `kiln extract` if kiln built it",
                    path);
    return true;
}

bool import_file(const char *path, const ir_finisher *finisher, imported *out) {
    span bytes;
    if (triton_takes(path))
        return triton_import(path, out, NULL);
    TRY(file_read(path, &bytes));
    return import_bytes(path, bytes, finisher, out);
}
