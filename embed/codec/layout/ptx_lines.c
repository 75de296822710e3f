#include "ptx_lines.h"

#include "hash.h"
#include "layout/little_endian.h"

#include <stdlib.h>

typedef struct {
    const uint8_t *at;
    size_t size;
} word;

/* One line on its way into a shape, which is never longer than the line. */
typedef struct {
    ptx_reader *reader;
    ptx_line *line;
    uint8_t *out;
    bool expects_name;  /* after .entry or .func */
    bool keeps_numbers; /* after the = of an initialiser */
    unsigned parentheses;
} line_state;

static bool is_digit(uint8_t c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(uint8_t c) {
    return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

static bool is_in_word(uint8_t c) {
    return is_letter(c) || is_digit(c) || c == '$' || c == '%' || c == '.';
}

static bool word_is(word of, const char *text) {
    return of.size == strlen(text) && memcmp(of.at, text, of.size) == 0;
}

static void put_text(line_state *state, word text) {
    memcpy(state->out, text.at, text.size);
    state->out += text.size;
}

static void put_marker(line_state *state, kiln_ptx_operand operand) {
    *state->out++ = (uint8_t)(KILN_PTX_FIRST_MARKER + operand);
}

/* Digits that would not print the same again stay text. */
static void put_number(line_state *state, word digits, kiln_ptx_operand kind) {
    ptx_line *line = state->line;
    bool prints_back = digits.size <= 8 && (digits.size == 1 || digits.at[0] != '0');
    if (!prints_back || state->keeps_numbers || line->number_count == PTX_MOST_NUMBERS) {
        put_text(state, digits);
        return;
    }
    uint32_t number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = number * 10 + (uint32_t)(digits.at[i] - '0');
    line->kinds[line->number_count] = (uint8_t)kind;
    line->numbers[line->number_count++] = number;
    put_marker(state, kind);
}

static kiln_ptx_operand register_kind(word prefix) {
    static const char *const prefixes[] = {
        [KILN_PTX_R] = "%r", [KILN_PTX_RD] = "%rd", [KILN_PTX_RS] = "%rs",
        [KILN_PTX_F] = "%f", [KILN_PTX_FD] = "%fd", [KILN_PTX_P] = "%p",
    };
    for (size_t kind = 0; kind < sizeof prefixes / sizeof *prefixes; kind++)
        if (word_is(prefix, prefixes[kind]))
            return (kiln_ptx_operand)kind;
    return KILN_PTX_OTHER_REGISTER;
}

static size_t run_of(word text, size_t from, bool digits) {
    size_t end = from;
    while (end < text.size && is_digit(text.at[end]) == digits)
        end++;
    return end - from;
}

/* A register or a label: every run of digits in it is a number. */
static void put_numbered_word(line_state *state, word text) {
    for (size_t at = 0; at < text.size;) {
        word prefix = {text.at + at, run_of(text, at, false)};
        word digits = {prefix.at + prefix.size, run_of(text, at + prefix.size, true)};
        at += prefix.size + digits.size;
        put_text(state, prefix);
        if (digits.size == 0)
            return;
        if (text.at[0] == '%')
            put_number(state, digits, register_kind(prefix));
        else
            put_number(state, digits, word_is(prefix, "_") ? KILN_PTX_LABEL : KILN_PTX_SEQUENCE);
    }
}

static void put_identifier(line_state *state, word text) {
    ptx_reader *reader = state->reader;
    if (state->expects_name && state->parentheses == 0 && !state->line->starts_function) {
        reader->name = text.at;
        reader->name_size = text.size;
        state->line->starts_function = true;
        put_marker(state, KILN_PTX_NEW_NAME);
        return;
    }
    size_t size = reader->name_size;
    if (size != 0 && text.size > size && text.at[size] == '_' &&
        memcmp(text.at, reader->name, size) == 0) {
        put_marker(state, KILN_PTX_NAME);
        text = (word){text.at + size, text.size - size};
    }
    put_text(state, text);
}

static void put_word(line_state *state, word text) {
    if (text.at[0] == '%' || text.at[0] == '$') {
        put_numbered_word(state, text);
    } else if (run_of(text, 0, true) == text.size) {
        put_number(state, text, KILN_PTX_CONSTANT);
    } else if (is_letter(text.at[0])) {
        put_identifier(state, text);
    } else {
        if (word_is(text, ".entry") || word_is(text, ".func"))
            state->expects_name = true;
        put_text(state, text);
    }
}

static void put_line(line_state *state, word text) {
    for (size_t at = 0; at < text.size;) {
        size_t end = at;
        while (end < text.size && is_in_word(text.at[end]))
            end++;
        if (end > at) {
            put_word(state, (word){text.at + at, end - at});
            at = end;
            continue;
        }
        uint8_t c = text.at[at++];
        if (c == '(')
            state->parentheses++;
        else if (c == ')' && state->parentheses > 0)
            state->parentheses--;
        else if (c == '=')
            state->keeps_numbers = true;
        *state->out++ = c;
    }
    *state->out++ = '\n';
}

static uint32_t *find_slot(const ptx_reader *reader, ptx_known_shape shape) {
    const uint8_t *text = reader->shape_text.at;
    for (size_t probe = (size_t)shape.hash;; probe++) {
        uint32_t *slot = &reader->slots[probe & (reader->slot_count - 1)];
        if (*slot == 0)
            return slot;
        ptx_known_shape known = reader->shapes.at[*slot - 1];
        if (known.hash == shape.hash && known.size == shape.size &&
            memcmp(text + known.text, text + shape.text, shape.size) == 0)
            return slot;
    }
}

static bool make_room_for_a_shape(ptx_reader *reader) {
    if (!KILN_RESERVE(reader->shapes, 1))
        return false;
    if (reader->shapes.count * 2 < reader->slot_count)
        return true;
    size_t count = reader->slot_count ? reader->slot_count * 2 : 1024;
    uint32_t *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    free(reader->slots);
    reader->slots = slots;
    reader->slot_count = count;
    for (size_t i = 0; i < reader->shapes.count; i++)
        *find_slot(reader, reader->shapes.at[i]) = (uint32_t)i + 1;
    return true;
}

bool ptx_is_readable(const uint8_t *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (kiln_ptx_is_marker(text[i]))
            return false;
    return size <= INT32_MAX;
}

bool ptx_read_line(ptx_reader *reader, const uint8_t **at, const uint8_t *end, ptx_line *line) {
    const uint8_t *newline = memchr(*at, '\n', (size_t)(end - *at));
    word text = {*at, (size_t)((newline ? newline : end) - *at)};
    *at = newline ? newline + 1 : end;
    if (!KILN_RESERVE(reader->shape_text, text.size + 1) || !make_room_for_a_shape(reader))
        return false;

    /* The shape is built after the known ones, and stays there if it is new. */
    uint8_t *start = reader->shape_text.at + reader->shape_text.count;
    line_state state = {.reader = reader, .line = line, .out = start};
    line->number_count = 0;
    line->starts_function = false;
    put_line(&state, text);
    ptx_known_shape shape = {.text = reader->shape_text.count, .size = (size_t)(state.out - start)};
    shape.hash = kiln_load64(kiln_hash_bytes(start, shape.size).bytes);

    uint32_t *slot = find_slot(reader, shape);
    line->shape_is_new = *slot == 0;
    if (line->shape_is_new) {
        reader->shape_text.count += shape.size;
        reader->shapes.at[reader->shapes.count++] = shape;
        *slot = (uint32_t)reader->shapes.count;
    }
    line->shape = *slot - 1;
    line->shape_text = start;
    line->shape_size = shape.size;
    return true;
}

void ptx_reader_free(ptx_reader *reader) {
    free(reader->shape_text.at);
    free(reader->shapes.at);
    free(reader->slots);
    *reader = (ptx_reader){0};
}
