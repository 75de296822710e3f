/* Strings, slices and growing buffers. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "mem.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t size;
} span;

/* All zeros is empty. The bytes are always followed by a NUL. */
typedef struct {
    char *data;
    size_t size, capacity;
} buffer;

typedef VEC(const char *) strings;

void buf_add(buffer *out, const void *data, size_t size);
void buf_text(buffer *out, const char *text);
void buf_char(buffer *out, char c);
void buf_format(buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buf_vformat(buffer *out, const char *format, va_list args);
void buf_zeros(buffer *out, size_t count);
void buf_align(buffer *out, size_t alignment);

/* As a JSON string, quotes included. Bytes that are no UTF-8 become U+FFFD. */
void buf_json(buffer *out, const char *text);

char *str_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *str_slice(const char *begin, const char *end);
char *str_replace(const char *text, const char *from, const char *to);
char *str_join(strings words, const char *separator);
char *str_lower(const char *text);
char *str_upper(const char *text);

/* Splits at any of `separators`, dropping empty words. */
strings str_split(const char *text, const char *separators);
bool str_ends(const char *text, const char *suffix);

/* Whether `word` is in a list of the form " one two three ". */
bool span_in(span word, const char *list);

bool strings_have(strings list, const char *word);
void strings_add(strings *list, strings more);
#define STRINGS(...) \
    ((strings){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})

static inline const char *buf_str(const buffer *in) {
    return in->data ? in->data : "";
}

static inline span buf_span(const buffer *in) {
    return (span){buf_str(in), in->size};
}

static inline span str_span(const char *text) {
    return (span){text, strlen(text)};
}

static inline char *span_str(span text) {
    return str_slice(text.data, text.data + text.size);
}

static inline bool str_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool str_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool span_starts(span text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static inline bool span_is(span text, const char *word) {
    return text.size == strlen(word) && span_starts(text, word);
}

static inline bool span_equal(span a, span b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/* These do not depend on the locale. */
static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_word_char(char c) {
    return is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

static inline uint64_t round_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

#endif
