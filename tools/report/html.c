#include "html.h"

#include "table.h"

const char *html_escape(const char *text) {
    buffer out = {0};
    for (text = text_printable(text); *text; text++) {
        if (strchr("&<>\"'", *text))
            buf_format(&out, "&#%d;", *text);
        else
            buf_char(&out, *text);
    }
    return buf_str(&out);
}

const char *html_anchor(size_t pack, const report *of, const report_symbol *kernel) {
    const kiln_symbol_record *first = kiln_view_record(of->view, KILN_TABLE_KERNELS, 0);
    return str_format("k%zu-%td", pack, kernel->record - first);
}
