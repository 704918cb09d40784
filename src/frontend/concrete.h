/* Values as expressions, for sizes and conditions; and as C numbers, where they decide what is built. */
#ifndef LAZIX_FRONTEND_CONCRETE_H
#define LAZIX_FRONTEND_CONCRETE_H

#include "frontend/value.h"

/* Whether Python's operator.index accepts the value. */
bool is_index(const lx_value *value);
/* The value as an i64, saturated. */
struct expr *as_index(lx_value *value);
/* The only element of an array, which must have just one. */
lx_value *only_element(lx_value *value, lx_status status, const char *message);
/* Python's bool(value). */
struct expr *truth_of(lx_value *value);

/* Whether settle_int needs nothing but the examples' sizes and ints. */
bool can_settle(const lx_graph *builder, struct expr *expr);
/* These give the value under the examples, and guard the graph on it. */
int64_t settle_int(lx_graph *builder, struct expr *expr);
int64_t concrete_int(lx_value *value);
/* Whether a condition is known to hold. One that the examples can decide becomes a guard. */
bool is_surely(lx_graph *builder, struct expr *condition);
/* NULL is false. */
bool concrete_truth(lx_value *value);
/* Writes one element of the value's type. */
void concrete_element(lx_value *value, void *out);

/* A float that is about to become an int. If it is a logarithm of the arguments' sizes or numbers, its last bit can
 * decide that int, so it is settled as Python's libm gives it. */
lx_value *settled_if_logarithm(lx_value *number);

/* Which of a NULL-terminated list of strings the value is. */
int as_choice(lx_value *value, const char *parameter, const char *const *choices);
#define CHOICE(value, parameter, ...) as_choice(value, parameter, (const char *const[]){__VA_ARGS__, NULL})

#endif
