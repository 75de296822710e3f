#include "table.h"

#include "format.h"

#include <inttypes.h>

void table_row(text_table *to, strings cells) {
    strings row = {0};
    EACH(i, cells)
        PUSH(row, text_printable(cells.at[i]));
    PUSH(to->rows, row);
}

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

void table_write(buffer *out, const text_table *from) {
    size_t *widths = mem_alloc(strlen(from->alignment) * sizeof *widths);
    EACH(r, from->rows) {
        strings row = from->rows.at[r];
        for (size_t c = 0; row.count > 1 && c < row.count; c++)
            if (width_of(row.at[c]) > widths[c])
                widths[c] = width_of(row.at[c]);
    }
    EACH(r, from->rows) {
        strings row = from->rows.at[r];
        size_t owed = 0; /* blanks are written only once something follows them */
        buf_text(out, from->indent);
        EACH(c, row) {
            size_t padding = row.count > 1 ? widths[c] - width_of(row.at[c]) : 0;
            bool right = from->alignment[c] == 'r';
            owed += right ? padding : 0;
            if (*row.at[c]) {
                buf_format(out, "%*s%s", (int)owed, "", row.at[c]);
                owed = 0;
            }
            owed += (right ? 0 : padding) + 2;
        }
        buf_char(out, '\n');
    }
}

const char *text_printable(const char *text) {
    char *copy = NULL;
    for (size_t i = 0; text[i]; i++) {
        if ((unsigned char)text[i] >= ' ' && text[i] != 0x7f)
            continue;
        copy = copy ? copy : span_str(str_span(text));
        copy[i] = '?';
    }
    return copy ? copy : text;
}

const char *text_number(uint64_t number) {
    return number < 1000
               ? str_format("%" PRIu64, number)
               : str_format("%s,%03u", text_number(number / 1000), (unsigned)(number % 1000));
}

const char *text_figure(uint32_t figure) {
    return figure == KILN_NONE ? "-" : text_number(figure);
}

const char *text_size(uint64_t bytes) {
    static const char *const units[] = {"kB", "MB", "GB"};
    if (bytes < 1000)
        return text_count(bytes, "byte");
    double amount = (double)bytes / 1000;
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    return str_format("%.*f %s", amount < 10 ? 2 : 1, amount, units[unit]);
}

const char *text_size_change(uint64_t before, uint64_t after) {
    return str_format("%s -> %s (%s)", text_size(before), text_size(after),
                      text_percent(after, before));
}

const char *text_count(uint64_t count, const char *noun) {
    return str_format("%s %s%s", text_number(count), noun, count == 1 ? "" : "s");
}

const char *text_percent(uint64_t part, uint64_t whole) {
    return str_format("%.1f%%", whole ? 100.0 * (double)part / (double)whole : 0.0);
}

const char *text_version(uint32_t version) {
    return str_format("%u.%u", version / 1000, version % 1000 / 10);
}
