/* The words of a dumped graph, shared by the printer, the parser and the verifier. */
#ifndef LAZIX_IR_SYNTAX_H
#define LAZIX_IR_SYNTAX_H

#include "ir/graph.h"

enum { FLAG_BITS = 5 };

struct kind_syntax {
    const char *name;
    int fewest, most;             /* operands */
    const char *number, *expr;    /* what the kind calls these two fields, or NULL if it has no use for them */
    const char *flags[FLAG_BITS]; /* from the lowest bit */
};

extern const struct kind_syntax kind_syntax[NODE_KIND_COUNT];
/* What follows a parameter's name and a dot, or what is applied to a node. */
extern const char *const symbol_words[SYMBOL_FIELD + 1];

enum precedence { LOOSEST, BINDS_OR, BINDS_AND, BINDS_COMPARISON, BINDS_SUM, BINDS_PRODUCT, BINDS_ATOM };

struct infix {
    const char *sign; /* NULL if the operation is written as a call */
    enum precedence precedence;
};

extern const struct infix infixes[OP_COUNT];

/* The type that an operation has when none is written, given that of its last operand. */
lx_type implied_type(enum op op, lx_type last_operand);
/* Whether `expr` is over the node's own axes, or `map` over those that this returns. */
bool expr_has_axes(const struct node *node);
struct exprs map_axes(const struct node *node);
bool is_identifier(const char *name);
bool is_axis_name(const char *name);

/* One element, in a form that reads back with the same bits in any locale. Not for complex types. */
void element_print(struct text *text, lx_type type, uint64_t bits);
/* Returns false unless the whole word is an element of the type. */
bool element_parse(const char *word, lx_type type, uint64_t *bits);

#endif
