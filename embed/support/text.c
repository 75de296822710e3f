#include "text.h"

#include <stdio.h>

static char *extend(buffer *out, size_t size) {
    if (!out->data || out->size + size >= out->capacity) {
        out->capacity = out->size + size + out->size / 2 + 32;
        out->data = mem_resize(out->data, out->capacity);
    }
    out->size += size;
    out->data[out->size] = 0;
    return out->data + out->size - size;
}

void buf_add(buffer *out, const void *data, size_t size) {
    char *room = extend(out, size);
    if (size)
        memcpy(room, data, size);
}

void buf_text(buffer *out, const char *text) {
    buf_add(out, text, strlen(text));
}

void buf_char(buffer *out, char c) {
    *extend(out, 1) = c;
}

void buf_zeros(buffer *out, size_t count) {
    memset(extend(out, count), 0, count);
}

void buf_align(buffer *out, size_t alignment) {
    buf_zeros(out, round_up(out->size, alignment) - out->size);
}

void buf_vformat(buffer *out, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 0 : (size_t)length;
    vsnprintf(extend(out, size), size + 1, format, args);
}

void buf_format(buffer *out, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buf_vformat(out, format, args);
    va_end(args);
}

/* The length of the well-formed multi-byte character at `text`, or 0. */
static size_t utf8_length(const unsigned char *text) {
    size_t length = text[0] > 0xf4    ? 0
                    : text[0] >= 0xf0 ? 4
                    : text[0] >= 0xe0 ? 3
                    : text[0] >= 0xc2 ? 2
                                      : 0;
    unsigned low = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (text[i] < low || text[i] > high)
            return 0;
    return length;
}

void buf_json(buffer *out, const char *text) {
    buf_char(out, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = *at < 0x80 ? 1 : utf8_length(at);
        if (*at == '"' || *at == '\\')
            buf_format(out, "\\%c", *at);
        else if (*at < ' ' || !length)
            buf_format(out, "\\u%04x", length ? *at : 0xfffdU);
        else
            buf_add(out, at, length);
        at += length ? length : 1;
    }
    buf_char(out, '"');
}

char *str_format(const char *format, ...) {
    buffer out = {0};
    va_list args;
    va_start(args, format);
    buf_vformat(&out, format, args);
    va_end(args);
    return out.data;
}

char *str_slice(const char *begin, const char *end) {
    char *copy = mem_alloc((size_t)(end - begin) + 1);
    return end > begin ? memcpy(copy, begin, (size_t)(end - begin)) : copy;
}

char *str_replace(const char *text, const char *from, const char *to) {
    buffer out = {0};
    for (const char *hit; (hit = strstr(text, from)); text = hit + strlen(from)) {
        buf_add(&out, text, (size_t)(hit - text));
        buf_text(&out, to);
    }
    buf_text(&out, text);
    return out.data;
}

char *str_join(strings words, const char *separator) {
    buffer out = {0};
    buf_text(&out, "");
    EACH(i, words) {
        buf_text(&out, i ? separator : "");
        buf_text(&out, words.at[i]);
    }
    return out.data;
}

strings str_split(const char *text, const char *separators) {
    strings words = {0};
    while (*(text += strspn(text, separators))) {
        const char *end = text + strcspn(text, separators);
        PUSH(words, str_slice(text, end));
        text = end;
    }
    return words;
}

bool str_ends(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && str_equal(text + length - tail, suffix);
}

bool span_in(span word, const char *list) {
    for (list++; *list; list = strchr(list, ' ') + 1)
        if (strcspn(list, " ") == word.size && memcmp(list, word.data, word.size) == 0)
            return true;
    return false;
}

bool strings_have(strings list, const char *word) {
    EACH(i, list)
        if (str_equal(list.at[i], word))
            return true;
    return false;
}

void strings_add(strings *list, strings more) {
    EACH(i, more)
        PUSH(*list, more.at[i]);
}

static char *change_case(const char *text, char from, char to) {
    char *copy = span_str(str_span(text));
    for (char *c = copy; *c; c++)
        if (*c >= from && *c < from + 26)
            *c = (char)(*c - from + to);
    return copy;
}

char *str_lower(const char *text) {
    return change_case(text, 'A', 'a');
}

char *str_upper(const char *text) {
    return change_case(text, 'a', 'A');
}
