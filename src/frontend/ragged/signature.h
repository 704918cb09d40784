/* A ragged parameter or result is two or three dense ones in a row: values, offsets, and unless only the first axis of
 * the components fills the rows, shapes. */
#ifndef LAZIX_FRONTEND_RAGGED_SIGNATURE_H
#define LAZIX_FRONTEND_RAGGED_SIGNATURE_H

#include "frontend/value.h"

/* As add_parameter, but returns NULL unless the annotation `text` or the example is of a ragged array. */
lx_value *add_ragged_parameter(lx_graph *builder, const char *name, const char *text, const lx_array *example);
void add_ragged_result(lx_value *value);

#endif
