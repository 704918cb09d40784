/* What the files of this folder share. */
#ifndef LAZIX_PASSES_CLAIMS_CLAIMS_H
#define LAZIX_PASSES_CLAIMS_CLAIMS_H

#include "ir/rebuild.h"
#include "passes/pipeline.h"

struct claims {
    const struct plan *plan;
    struct graph *graph; /* the new one */
    struct pool *pool;
    const bool *read_whole; /* by old id: whether anything but a piecewise node uses it */
    struct table pieces;    /* the new views and piecewise nodes for which that is not so */
    struct table counted;   /* the parts of expressions that have been searched for counted() */
    struct table sizes, conditions, index_checks, groups;
};

/* demands.c: each adds a check that fails with `fault`, unless it is sure to pass. */
void demand(struct claims *claims, struct expr *condition, const char *fault);
/* That no element of a bool node is true. */
void demand_none(struct claims *claims, struct node *wrong, const char *fault);
/* Whether a condition is sure to hold. A special version may guard on it to make that so. */
bool is_assured(struct claims *claims, struct expr *condition);
struct expr *is_empty(struct pool *pool, struct exprs shape);

/* bounds.c */
struct span {
    struct expr *low, *high; /* inclusive; both are NULL if nothing is known */
    bool tight;              /* both are reached */
};
/* The values of an i64 while each axis keeps to its span in `box`. Its arithmetic must not overflow. */
struct span span_of(struct expr *expr, struct exprs axes, const struct span *box);
/* A condition under which the index arithmetic in a list neither overflows nor divides an axis by 0. */
struct expr *is_sound(struct pool *pool, struct exprs list);
/* The same value, with elementwise arithmetic wherever index arithmetic might overflow or divide by 0. */
struct expr *with_wrapping(struct expr *expr);

/* maps.c */
/* That a map over `shape` stays within `source`. */
void demand_map(struct claims *claims, struct exprs shape, struct exprs map, struct exprs source);
/* The same for each piece of a piecewise node, where it is chosen. */
void demand_pieces(struct claims *claims, const struct node *piecewise);

#endif
