#include "ir/reader.h"

#include "ir/syntax.h"

#include <string.h>

enum { SHOWN = 100, LONGEST_ELEMENT = 63 };

void read_fail(struct reader *reader, const char *what) {
    const char *start = reader->text, *stop = reader->at;
    int line = 1;
    for (const char *at = reader->text; at < reader->at; at++)
        if (*at == '\n') {
            line++;
            start = at + 1;
        }
    while (stop < reader->end && stop < reader->at + SHOWN && *stop != '\n' && *stop != '\r')
        stop++;
    int column = (int)(reader->at - start), before = column < SHOWN ? column : SHOWN;
    const char *shown = reader->at - before;
    fail(LX_SYNTAX_ERROR, "%s:%d:%d: %s\n    %.*s\n    %*s^", reader->file, line, column + 1, what, (int)(stop - shown),
         shown, before, "");
}

char read_peek(struct reader *reader) {
    while (reader->at < reader->end && (*reader->at == ' ' || *reader->at == '\t' || *reader->at == '\r'))
        reader->at++;
    if (reader->at < reader->end && *reader->at == '#')
        while (reader->at < reader->end && *reader->at != '\n')
            reader->at++;
    return reader->at < reader->end ? *reader->at : '\n';
}

bool read_to_next_line(struct reader *reader) {
    while (read_peek(reader) == '\n' && reader->at < reader->end)
        reader->at++;
    return reader->at < reader->end;
}

static bool is_word_character(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

bool read_if(struct reader *reader, const char *sign) {
    size_t length = strlen(sign);
    if (read_peek(reader) != *sign || length > (size_t)(reader->end - reader->at))
        return false;
    const char *after = reader->at + length;
    if (memcmp(reader->at, sign, length) != 0 ||
        (is_word_character(*sign) && after < reader->end && is_word_character(*after)))
        return false;
    reader->at = after;
    return true;
}

void read_sign(struct reader *reader, const char *sign) {
    if (!read_if(reader, sign))
        read_fail(reader, arena_format(reader->arena, "expected '%s'", sign));
}

const char *read_word(struct reader *reader) {
    if (!is_word_character(read_peek(reader)))
        read_fail(reader, "expected a name");
    const char *start = reader->at;
    while (reader->at < reader->end && is_word_character(*reader->at))
        reader->at++;
    return memcpy(NEW(reader->arena, char, reader->at - start + 1), start, (size_t)(reader->at - start));
}

static int read_hex_digit(struct reader *reader) {
    static const char digits[] = "0123456789abcdef";
    const char *digit = reader->at < reader->end ? memchr(digits, *reader->at, sizeof digits - 1) : NULL;
    if (!digit)
        read_fail(reader, "expected a hexadecimal digit");
    reader->at++;
    return (int)(digit - digits);
}

const char *read_string(struct reader *reader) {
    read_sign(reader, "\"");
    LIST(char) string = {0};
    while (reader->at < reader->end && *reader->at != '"' && *reader->at != '\n') {
        char next = *reader->at++;
        bool escaped = next == '\\' && reader->at < reader->end;
        next = escaped ? *reader->at++ : next;
        if (escaped && next == 'x') {
            int high = read_hex_digit(reader);
            next = (char)(high * 16 + read_hex_digit(reader));
        }
        PUSH(reader->arena, string, next);
    }
    read_sign(reader, "\"");
    PUSH(reader->arena, string, '\0');
    return string.items;
}

uint64_t read_element(struct reader *reader, lx_type type) {
    char word[LONGEST_ELEMENT + 1] = {0};
    int length = 0;
    read_peek(reader);
    for (const char *at = reader->at; at < reader->end && length < LONGEST_ELEMENT; at++) {
        bool signs = (*at == '-' || *at == '+') && (!length || at[-1] == 'e');
        if (!is_word_character(*at) && *at != '.' && !signs)
            break;
        word[length++] = *at;
    }
    uint64_t bits;
    if (!element_parse(word, type, &bits))
        read_fail(reader, arena_format(reader->arena, "expected a value of type %s", types[type].name));
    reader->at += length;
    return bits;
}

int read_count(struct reader *reader) {
    int count = 0;
    if (read_peek(reader) < '0' || read_peek(reader) > '9')
        read_fail(reader, "expected a number");
    for (; reader->at < reader->end && *reader->at >= '0' && *reader->at <= '9'; reader->at++)
        if (__builtin_mul_overflow(count, 10, &count) || __builtin_add_overflow(count, *reader->at - '0', &count))
            read_fail(reader, "this number is too large");
    return count;
}

lx_type type_named(const char *name) {
    lx_type type = 0;
    while (type < LX_TYPE_COUNT && strcmp(types[type].name, name) != 0)
        type++;
    return type;
}

enum op op_named(const char *name) {
    for (enum op op = OP_NONE; op < OP_CONSTANT; op++)
        if (!strcmp(ops[op].name, name))
            return op;
    return OP_NONE;
}

lx_type read_type(struct reader *reader) {
    for (lx_type type = 0; type < LX_TYPE_COUNT; type++)
        if (read_if(reader, types[type].name))
            return type;
    read_fail(reader, "expected a type");
}

struct node *read_label(struct reader *reader) {
    read_sign(reader, "%");
    const char *start = reader->at - 1;
    int label = read_count(reader);
    struct node *node = *table_slot(&reader->labels, &label, sizeof label);
    if (!node) {
        reader->at = start;
        read_fail(reader, "no earlier node has this number");
    }
    return node;
}

int read_parameter(struct reader *reader) {
    read_peek(reader);
    const char *start = reader->at;
    int number;
    if (read_if(reader, "$")) {
        number = read_count(reader);
    } else {
        const char *name = read_word(reader);
        number = (int)(intptr_t)*table_slot(&reader->parameters, name, strlen(name)) - 1;
    }
    if (number < 0 || number >= reader->parameter_names.count) {
        reader->at = start;
        read_fail(reader, "no parameter or size has this name");
    }
    return number;
}
