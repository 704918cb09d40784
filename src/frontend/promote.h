/* NumPy's rules for types. */
#ifndef LAZIX_FRONTEND_PROMOTE_H
#define LAZIX_FRONTEND_PROMOTE_H

#include "frontend/value.h"

enum casting { CASTING_NO, CASTING_SAFE, CASTING_SAME_KIND, CASTING_UNSAFE };

lx_type promote_types(lx_type a, lx_type b);
/* The type that arrays, scalars, dtypes and weak Python numbers have in common. */
lx_type common_type(int count, lx_value *const *values);
/* The type in which a function of floats computes on this one. */
lx_type inexact_type(lx_type type);
bool can_cast(lx_type from, lx_type to, enum casting casting);
enum casting as_casting(lx_value *value);
void require_cast(lx_graph *builder, lx_type from, lx_type to, enum casting casting);
/* A dtype, or a string that names one. NULL gives `otherwise`. */
lx_type as_dtype(lx_value *value, lx_type otherwise);

wide_int lowest_integer(lx_type type);
wide_int highest_integer(lx_type type);

static inline bool is_inexact(lx_type type) {
    return is_float(type) || is_complex(type);
}

/* One of ml_dtypes', which NumPy's own code does not take for a float. */
static inline bool is_foreign_float(lx_type type) {
    return is_narrow_float(type) && type != LX_F16;
}

#endif
