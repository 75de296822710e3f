#include "ar_file.h"

#include <ar.h>
#include <stdlib.h>

#define THIN_MAGIC "!<thin>\n"
enum { LONGEST_NAME = 4096 };

bool ar_is_archive(span bytes) {
    return span_starts(bytes, ARMAG) || span_starts(bytes, THIN_MAGIC);
}

static char *first_line(span text) {
    char *name = span_str((span){text.data, text.size < LONGEST_NAME ? text.size : LONGEST_NAME});
    size_t end = strcspn(name, "\n");
    while (end && strchr(" /", name[end - 1]))
        end--;
    name[end] = 0;
    return name;
}

static bool read_name(const char *field, span long_names, ar_member *member) {
    span name = str_span(field);
    cursor in = cursor_at(member->bytes, 0);
    if (str_starts(field, "#1/")) {
        name = cursor_bytes(&in, strtoull(field + 3, NULL, 10));
        member->bytes = cursor_bytes(&in, in.bytes.size - in.at);
    } else if (*field == '/') {
        in = cursor_at(long_names, strtoull(field + 1, NULL, 10));
        name = cursor_bytes(&in, in.bytes.size - in.at);
    }
    member->name = first_line(name);
    return !in.overrun;
}

bool ar_parse(span bytes, ar_members *out) {
    if (span_starts(bytes, THIN_MAGIC))
        return FAIL("it is a thin archive, which only names its members; list those instead");
    span long_names = {0};
    for (cursor in = cursor_at(bytes, SARMAG); cursor_more(&in);) {
        struct ar_hdr header;
        cursor_copy(&in, &header, sizeof header);
        const char *field = span_str((span){header.ar_name, sizeof header.ar_name});
        uint64_t size = strtoull(span_str((span){header.ar_size, sizeof header.ar_size}), NULL, 10);
        ar_member member = {.bytes = cursor_bytes(&in, size)};
        bool table = *field == '/' && !is_digit(field[1]);
        if (in.overrun || memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0 ||
            (!table && !read_name(field, long_names, &member)))
            return FAIL("the archive is truncated or damaged; build it again");
        if (str_starts(field, "//"))
            long_names = member.bytes;
        if (!table && !str_starts(member.name, "__.SYMDEF"))
            PUSH(*out, member);
        cursor_bytes(&in, size % 2);
    }
    return true;
}
