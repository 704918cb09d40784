/* The arguments that a version is compiled for. */
#ifndef LAZIX_API_ARGUMENTS_H
#define LAZIX_API_ARGUMENTS_H

#include "api/function.h"

/* Copies the descriptors, and the values of weak scalars. */
const lx_array *copy_examples(struct arena *arena, int count, const lx_array *examples);

/* Whether a version can be compiled for these arguments. If not, sets the thread's message; but where only a guard
 * fails, gives LX_MISMATCH. */
lx_status check_examples(const lx_function *function, const lx_array *examples);

#endif
