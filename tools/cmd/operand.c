#include "operand.h"

#include "command.h"
#include "survey.h"

bool operand_read(const char *path, holdings *out) {
    TRY(holdings_read(path, out));
    EACH(i, out->binaries)
        if (out->binaries.at[i]->pack)
            packs_note_missing(out->binaries.at[i]->pack);
    return true;
}

bool operand_report(const char *path, reports *out) {
    holdings found;
    TRY(operand_read(path, &found));
    EACH(i, found.libraries)
        PUSH(*out, report_open(found.libraries.at[i]));
    EACH(i, found.binaries) {
        report *next;
        if (!survey_binary(found.binaries.at[i], &next))
            return FAIL_IN(operand_label(path, found.binaries.at[i]));
        /* nvcc gives every program that it links a fatbin, with or without kernels. */
        if (next->kernels.count || !found.libraries.count)
            PUSH(*out, next);
    }
    return true;
}

const char *operand_label(const char *path, const vendor_code *code) {
    return str_equal(code->name, path_base(path)) ? path : str_format("%s: %s", path, code->name);
}
