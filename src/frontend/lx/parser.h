/* What the parsers of statements and of expressions share. */
#ifndef LAZIX_FRONTEND_LX_PARSER_H
#define LAZIX_FRONTEND_LX_PARSER_H

#include "base/table.h"
#include "frontend/lx/lexer.h"
#include "frontend/lx/syntax.h"

#include <string.h>

/* The names that a function's body binds. They are its own from its first line on. */
struct locals {
    struct syntax *names;
    struct table seen;
};

struct parser {
    struct arena *arena;
    struct lexer lexer;
    struct token token;
    int last_end; /* of the token before */
    int depth;
    struct locals *locals; /* NULL outside a function */
    bool in_loop;
    struct syntax *yield; /* one in the function that is being read */
};

#define PARSER_FAIL(parser, position, ...) source_fail((parser)->lexer.source, position, LX_SYNTAX_ERROR, __VA_ARGS__)

static inline bool parser_sees(const struct parser *parser, const char *symbol) {
    return parser->token.kind == TOKEN_SYMBOL && strcmp(parser->token.text, symbol) == 0;
}

/* Moves on, and returns the token that it leaves. */
struct token parser_advance(struct parser *parser);
bool parser_accept(struct parser *parser, const char *symbol);
void parser_expect(struct parser *parser, const char *symbol);
const char *parser_name(struct parser *parser);
_Noreturn void parser_expected(const struct parser *parser, const char *what);

/* Why the current keyword cannot be used, or NULL if it can. */
const char *parser_refusal(const struct parser *parser);

/* A node that begins with `first`, which becomes its `a`, or if that is NULL, at the current token. */
struct syntax *parser_begin(struct parser *parser, enum syntax_kind kind, struct syntax *first);
/* Ends a node at the last token. */
struct syntax *parser_end(const struct parser *parser, struct syntax *node);
/* Calls `parse` one level deeper. Every cycle of the grammar goes through here, which bounds the stack. */
struct syntax *parser_nest(struct parser *parser, struct syntax *(*parse)(struct parser *parser));

struct syntax *parser_expression(struct parser *parser);
/* An expression, or several with commas between, which are a tuple. */
struct syntax *parser_expressions(struct parser *parser);
/* What stands between `for` and `in`. */
struct syntax *parser_targets(struct parser *parser);
void parser_check_target(const struct parser *parser, const struct syntax *target);
/* Starts a function's list of the names that it binds. */
struct locals parser_locals(struct parser *parser, struct syntax *function);
/* Notes that the function which is being read binds a name, or those of a target. */
void parser_bind(struct parser *parser, const char *name);
void parser_bind_target(struct parser *parser, const struct syntax *target);
/* Adds a function's parameters, and reads the symbol that closes them. */
void parser_parameters(struct parser *parser, struct syntax *function, const char *closer);
/* The operator's name if the current token is one such as `+=`, else NULL. */
const char *parser_augmented_operator(const struct parser *parser);

#endif
