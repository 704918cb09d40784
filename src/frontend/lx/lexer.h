/* Splits source into Python's tokens, one at a time. */
#ifndef LAZIX_FRONTEND_LX_LEXER_H
#define LAZIX_FRONTEND_LX_LEXER_H

#include "frontend/integers.h"
#include "frontend/lx/source.h"

/* How deep brackets, blocks and expressions may nest. */
enum { MAX_NESTING = 200 };

enum token_kind {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_INDENT,
    TOKEN_DEDENT,
    TOKEN_SYMBOL, /* an operator, a bracket or a keyword */
    TOKEN_NAME,
    TOKEN_INTEGER,
    TOKEN_FLOAT,
    TOKEN_IMAGINARY,
    TOKEN_STRING,
};

struct token {
    enum token_kind kind;
    int begin, end;
    const char *text; /* a symbol, a name, or what a string holds */
    wide_int integer; /* of a string: whether it is an f-string with a field */
    double real;
};

/* As in Python, indentation must compare the same way whether a tab is 8 columns or 1. */
struct indentation {
    int columns, characters;
};

/* Start with `arena` and `source`, and the rest zeroed. */
struct lexer {
    struct arena *arena;
    const struct source *source;
    int position;
    bool within_line;
    int brackets[MAX_NESTING], bracket_count; /* the positions of those that are open */
    struct indentation blocks[MAX_NESTING];
    int block_count, dedents_owed;
};

struct token lexer_next(struct lexer *lexer);

#endif
