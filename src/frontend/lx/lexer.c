#include "frontend/lx/lexer.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { TAB_WIDTH = 8 };

static const char *const keywords[] = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield",
};

/* Longer ones come before those that they start with. */
static const char *const operators[] = {
    "(",   ")",  "[",  "]",  "{",  "}",  ",",  ";",  "~",  "...", ".",  ":=", ":",  "**=", "//=", "<<=",
    ">>=", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "->",  "+=", "-=", "*=", "/=",  "%=",  "&=",
    "|=",  "^=", "@=", "+",  "-",  "*",  "/",  "%",  "&",  "|",   "^",  "@",  "<",  ">",   "=",
};

static const char openers[] = "([{", closers[] = ")]}";

#define LEXER_FAIL(lexer, position, ...) source_fail((lexer)->source, position, LX_SYNTAX_ERROR, __VA_ARGS__)

static const char *here(const struct lexer *lexer) {
    return lexer->source->text + lexer->position;
}

/* The value of a digit or a letter, as a digit in base 36; more than that for any other character. */
static int digit_value(char character) {
    int lower = character | 0x20;
    if (character >= '0' && character <= '9')
        return character - '0';
    return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : 36;
}

static bool is_digit(char character) {
    return digit_value(character) < 10;
}

/* Letters beyond ASCII may be in names. The no-break space, and the quotes, dashes and signs of U+2000 to U+2FFF that
 * come with pasted text, may not. */
static bool is_name_character(const char *at) {
    unsigned char byte = (unsigned char)*at;
    if (byte < 0x80)
        return byte == '_' || digit_value(*at) < 36;
    return byte != 0xE2 && !(byte == 0xC2 && (unsigned char)at[1] == 0xA0);
}

/* Skips spaces, a comment, and the line ends that end no statement. */
static void skip_space(struct lexer *lexer) {
    for (;;) {
        const char *at = here(lexer);
        if (*at == ' ' || *at == '\t' || *at == '\f' || (*at == '\n' && lexer->bracket_count))
            lexer->position++;
        else if (at[0] == '\\' && at[1] == '\n')
            lexer->position += 2;
        else if (*at == '#')
            lexer->position += (int)strcspn(at, "\n");
        else
            return;
    }
}

/* Goes to the first token of the next line that has one. */
static struct indentation read_indentation(struct lexer *lexer) {
    for (;; lexer->position++) {
        struct indentation width = {0};
        for (const char *at = here(lexer); *at == ' ' || *at == '\t'; at++, width.characters++)
            width.columns += *at == '\t' ? TAB_WIDTH - width.columns % TAB_WIDTH : 1;
        skip_space(lexer);
        if (*here(lexer) != '\n')
            return *here(lexer) ? width : (struct indentation){0};
    }
}

/* Returns whether the line opens a block. The blocks that it closes are left in `dedents_owed`. */
static bool start_line(struct lexer *lexer) {
    struct indentation width = read_indentation(lexer);
    for (; width.columns < lexer->blocks[lexer->block_count].columns; lexer->block_count--)
        lexer->dedents_owed++;
    struct indentation outer = lexer->blocks[lexer->block_count];
    bool opens = width.columns > outer.columns;
    if (opens && lexer->dedents_owed)
        LEXER_FAIL(lexer, lexer->position, "this indentation matches no outer block");
    if (opens ? width.characters <= outer.characters : width.characters != outer.characters)
        LEXER_FAIL(lexer, lexer->position, "the indentation mixes tabs and spaces; use one or the other");
    if (opens && lexer->block_count == MAX_NESTING - 1)
        source_fail(lexer->source, lexer->position, LX_UNSUPPORTED, "blocks nest more than %d deep", MAX_NESTING - 1);
    if (opens)
        lexer->blocks[++lexer->block_count] = width;
    return opens;
}

static void skip_digits(struct lexer *lexer, int base) {
    for (const char *at = here(lexer); digit_value(at[*at == '_']) < base; at++)
        lexer->position++;
}

static wide_int integer_value(struct lexer *lexer, int begin, int base) {
    wide_int value = 0;
    for (const char *at = lexer->source->text + begin; at < here(lexer); at++)
        if (*at != '_' &&
            (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit_value(*at), &value)))
            source_fail(lexer->source, begin, LX_OVERFLOW_ERROR, INTEGER_TOO_WIDE);
    return value;
}

static double real_value(struct lexer *lexer, int begin) {
    char *digits = NEW(lexer->arena, char, lexer->position - begin + 1), *next = digits;
    for (const char *at = lexer->source->text + begin; at < here(lexer); at++)
        if (*at != '_')
            *next++ = *at;
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL); /* the host's may use a decimal comma */
    if (!plain)
        fail(LX_MEMORY_ERROR, "out of memory while compiling");
    double value = strtod_l(digits, NULL, plain);
    freelocale(plain);
    return value;
}

static void read_decimal(struct lexer *lexer, struct token *token) {
    skip_digits(lexer, 10);
    int whole_end = lexer->position;
    if (*here(lexer) == '.') {
        lexer->position++;
        skip_digits(lexer, 10);
    }
    const char *at = here(lexer);
    int sign = *at && (at[1] == '+' || at[1] == '-');
    if ((*at | 0x20) == 'e' && is_digit(at[1 + sign])) {
        lexer->position += 1 + sign;
        skip_digits(lexer, 10);
    }
    bool imaginary = (*here(lexer) | 0x20) == 'j';
    if (imaginary || lexer->position > whole_end) {
        token->kind = imaginary ? TOKEN_IMAGINARY : TOKEN_FLOAT;
        token->real = real_value(lexer, token->begin);
        lexer->position += imaginary;
    } else if ((token->integer = integer_value(lexer, token->begin, 10)) && lexer->source->text[token->begin] == '0') {
        LEXER_FAIL(lexer, token->begin, "a decimal integer cannot start with 0; an octal one starts with 0o");
    }
}

static void read_number(struct lexer *lexer, struct token *token) {
    const char *at = here(lexer);
    int marker = at[0] == '0' ? at[1] | 0x20 : 0;
    int base = marker == 'x' ? 16 : marker == 'o' ? 8 : marker == 'b' ? 2 : 10;
    token->kind = TOKEN_INTEGER;
    if (base != 10 && digit_value(at[2 + (at[2] == '_')]) < base) {
        lexer->position += 2;
        skip_digits(lexer, base);
        token->integer = integer_value(lexer, token->begin + 2, base);
    } else {
        read_decimal(lexer, token);
    }
    if (is_name_character(here(lexer)))
        LEXER_FAIL(lexer, token->begin, "this is not a valid number");
}

/* Strings only name options and carry messages, so an escape other than the common ones is kept as it is written. */
static const char *unescape(struct arena *arena, const char *begin, const char *end, bool raw) {
    static const char escapes[] = "\\'\"nt", meanings[] = "\\'\"\n\t";
    char *text = NEW(arena, char, end - begin + 1), *next = text;
    for (const char *at = begin; at < end; at++) {
        const char *escape = *at == '\\' && !raw ? strchr(escapes, at[1]) : NULL;
        if (escape)
            *next++ = meanings[escape - escapes];
        if (escape || (*at == '\\' && !raw && at[1] == '\n'))
            at++;
        else
            *next++ = *at;
    }
    return text;
}

static void read_string(struct lexer *lexer, struct token *token, int prefix) {
    const char *quote = here(lexer) + prefix;
    bool raw = strcspn(here(lexer), "rR\"'") < (size_t)prefix;
    size_t quotes = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    const char *end = quote + quotes;
    for (; strncmp(end, quote, quotes) != 0; end += *end == '\\' ? 2 : 1)
        if (!*end || (*end == '\n' && quotes == 1))
            LEXER_FAIL(lexer, token->begin, "this string is never closed");
    token->kind = TOKEN_STRING;
    token->text = unescape(lexer->arena, quote + quotes, end, raw);
    token->integer = strcspn(here(lexer), "fF\"'") < (size_t)prefix && strpbrk(token->text, "{}");
    lexer->position = (int)(end + quotes - lexer->source->text);
}

static void read_name(struct lexer *lexer, struct token *token) {
    const char *begin = here(lexer);
    while (is_name_character(here(lexer)))
        lexer->position++;
    size_t length = (size_t)(here(lexer) - begin);
    token->kind = TOKEN_NAME;
    token->text = memcpy(NEW(lexer->arena, char, length + 1), begin, length);
    for (int i = 0; i < COUNT(keywords); i++)
        if (*keywords[i] == *begin && strcmp(keywords[i], token->text) == 0)
            token->kind = TOKEN_SYMBOL;
}

static void track_bracket(struct lexer *lexer, char symbol) {
    const char *closer = strchr(closers, symbol);
    if (strchr(openers, symbol)) {
        if (lexer->bracket_count == MAX_NESTING)
            source_fail(lexer->source, lexer->position, LX_UNSUPPORTED, "brackets nest more than %d deep", MAX_NESTING);
        lexer->brackets[lexer->bracket_count++] = lexer->position;
    } else if (closer) {
        if (!lexer->bracket_count)
            LEXER_FAIL(lexer, lexer->position, "this '%c' closes nothing", symbol);
        int opened = lexer->brackets[--lexer->bracket_count];
        if (lexer->source->text[opened] != openers[closer - closers])
            LEXER_FAIL(lexer, lexer->position, "this '%c' does not match the '%c' on line %d", symbol,
                       lexer->source->text[opened], source_line(lexer->source, opened));
    }
}

static void read_operator(struct lexer *lexer, struct token *token) {
    const char *at = here(lexer);
    for (int i = 0; i < COUNT(operators); i++)
        if (*operators[i] == *at && strncmp(at, operators[i], strlen(operators[i])) == 0) {
            track_bracket(lexer, *at);
            token->kind = TOKEN_SYMBOL;
            token->text = operators[i];
            lexer->position += (int)strlen(operators[i]);
            return;
        }
    if (*at == '\\')
        LEXER_FAIL(lexer, lexer->position, "nothing may follow a '\\' that continues a line");
    if (strncmp(at, "\xC2\xA0", 2) == 0)
        LEXER_FAIL(lexer, lexer->position, "this is a no-break space; replace it with a plain one");
    if ((unsigned char)*at < ' ')
        LEXER_FAIL(lexer, lexer->position, "the control character 0x%02X cannot be used here", *at);
    LEXER_FAIL(lexer, lexer->position, "this character cannot be used here%s",
               *at & 0x80 ? "; it may look like ASCII, but it is not" : "");
}

static void read_token(struct lexer *lexer, struct token *token) {
    const char *at = here(lexer);
    size_t prefix = strspn(at, "rRuUfFbB");
    if (!*at && lexer->bracket_count) {
        int opened = lexer->brackets[lexer->bracket_count - 1];
        LEXER_FAIL(lexer, opened, "this '%c' is never closed", lexer->source->text[opened]);
    } else if (!*at || *at == '\n') {
        token->kind = *at ? TOKEN_NEWLINE : TOKEN_END;
        lexer->position += *at != 0;
        lexer->within_line = false;
    } else if (is_digit(at[*at == '.'])) {
        read_number(lexer, token);
    } else if (prefix <= 2 && (at[prefix] == '"' || at[prefix] == '\'')) {
        read_string(lexer, token, (int)prefix);
    } else if (is_name_character(at)) {
        read_name(lexer, token);
    } else {
        read_operator(lexer, token);
    }
}

struct token lexer_next(struct lexer *lexer) {
    bool opens = !lexer->within_line && start_line(lexer);
    lexer->within_line = true;
    skip_space(lexer);
    struct token token = {.begin = lexer->position, .text = ""};
    if (opens) {
        token.kind = TOKEN_INDENT;
    } else if (lexer->dedents_owed) {
        token.kind = TOKEN_DEDENT;
        lexer->dedents_owed--;
    } else {
        read_token(lexer, &token);
    }
    token.end = lexer->position;
    return token;
}
