/* The plan for an index map, as steps that ONNX has.
 *
 * Axes of the view that the map divides are split first. The source's axes are then merged into runs, so that no axis
 * of the view is used by two runs. Each run is read on its own: whole, by a Slice, or at computed positions. What is
 * left is a permutation. At worst there is one run, and its positions are the flat offsets. */
#ifndef LAZIX_EXPORT_ROUTE_H
#define LAZIX_EXPORT_ROUTE_H

#include "ir/graph.h"

struct run {
    struct expr *size, *position;  /* in the merged source */
    uint64_t axes;                 /* of the view, as bits */
    int count, order[LX_MAX_RANK]; /* the same, outermost first */
    struct expr *length;           /* the product of their sizes */
    struct expr *begin;            /* if not NULL, the positions are begin + step * i, in that order */
    int64_t step;
};

struct route {
    struct exprs shape, map; /* of the view, after splitting */
    int count;
    struct run runs[LX_MAX_RANK];
    struct exprs merged, lengths; /* of each run */
    struct exprs ordered;         /* the sizes of the used axes, as the runs give them */
    struct exprs used, padded;    /* the same in the view's order: without the other axes, and with those as 1 */
    int to_view[LX_MAX_RANK], to_runs[LX_MAX_RANK]; /* the transposes between `ordered` and `used` */
};

/* For source[map], of this shape, where the source has shape `from`. */
struct route *plan_route(struct pool *pool, struct exprs from, struct exprs shape, struct exprs map, bool writes);

#endif
