/* Python's arithmetic on ints that are known while building. */
#ifndef LAZIX_FRONTEND_INTEGERS_H
#define LAZIX_FRONTEND_INTEGERS_H

#include "ir/op.h"

#include <stdbool.h>

/* Python ints have no limit, and programs spell 2^64 - 1 as (1 << 64) - 1. None is ever the least, so negating is safe.
 */
__extension__ typedef __int128 wide_int;

#define INTEGER_TOO_WIDE "this integer needs more than 128 bits"

/* Returns false if the result does not fit. Divisors are not 0, and shifts and exponents are not negative. */
bool integer_arithmetic(enum op op, wide_int a, wide_int b, wide_int *result);

#endif
