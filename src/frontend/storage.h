/* NumPy's mutable memory, over a graph of pure values. A storage holds the current version of one block of memory. */
#ifndef LAZIX_FRONTEND_STORAGE_H
#define LAZIX_FRONTEND_STORAGE_H

#include "frontend/value.h"

/* How a storage's elements stand to those of the array that it came from, where no index map can say it. */
struct lens {
    /* The storage's contents, from the parent's. */
    lx_value *(*get)(lx_value *parent, const struct node *like);
    /* The parent's new contents, from the storage's. NULL for a reshape, whose writes map onto the parent. */
    lx_value *(*put)(lx_value *parent, lx_value *child);
};

struct storage {
    struct node *node;
    struct step *step;    /* the call that wrote it last */
    int parameter;        /* or -1 */
    int assignments;      /* to it, or through a storage that is linked to it */
    int writes;           /* in a root: to it and its descendants. Otherwise: the root's count when last brought up. */
    int reloaded;         /* in a parameter: the builder's parameter_writes when last read */
    struct expr *c_order; /* when NumPy's array is sure to be in C order too; NULL until the word that made it ends */

    bool has_gaps; /* in NumPy, where it is a column of a larger array */

    /* A linked storage shares its parent's memory whenever `when` holds, and is a copy otherwise. */
    struct storage *root;
    lx_value *parent;
    const struct lens *lens;
    struct expr *when;
    struct expr *certain;    /* where this does not hold, NumPy's choice depends on a layout that lazix does not keep */
    struct expr *when_whole; /* when it shares the root's memory */
    int depth;
};

struct storage *storage_create(lx_graph *builder, struct node *node);

/* A new array that sees `parent` through a lens, with the type and shape of `like`. */
lx_value *link_array(lx_value *parent, const struct lens *lens, lx_value *like, struct expr *when, struct expr *certain,
                     struct layout layout);

/* What an array, scalar or number holds now. */
struct node *contents(lx_value *value);

/* Assigns to target[map][indices...], where the map and frame are over the target's axes. */
void store(lx_value *target, struct assignment assignment);
/* target[...] = value, which has the target's type and is known to broadcast to it. */
void store_whole(lx_value *target, lx_value *value);

#endif
