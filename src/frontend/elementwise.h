/* The graph's elementwise operations on values, promoted and broadcast. Results are new arrays, even at rank 0. */
#ifndef LAZIX_FRONTEND_ELEMENTWISE_H
#define LAZIX_FRONTEND_ELEMENTWISE_H

#include "frontend/value.h"

lx_value *apply_unary(enum op op, lx_value *a);
lx_value *apply_binary(enum op op, lx_value *a, lx_value *b);
/* The same with a constant, which takes the array's type. */
lx_value *apply_int(enum op op, lx_value *a, int64_t b);
lx_value *apply_size(enum op op, lx_value *a, struct expr *b);
lx_value *apply_where(lx_value *condition, lx_value *a, lx_value *b);
/* The same bits as another type of the same size. Neither is complex. */
lx_value *apply_bitcast(lx_value *a, lx_type type);
lx_value *differs(lx_value *a, lx_value *b);
lx_value *nan_mask(lx_value *a);

#endif
