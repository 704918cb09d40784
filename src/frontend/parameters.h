/* What enters a graph from outside: parameters and constant arrays. */
#ifndef LAZIX_FRONTEND_PARAMETERS_H
#define LAZIX_FRONTEND_PARAMETERS_H

#include "frontend/value.h"

/* Either `annotation` or `example` may be NULL. */
lx_value *add_parameter(lx_graph *builder, const char *name, const char *annotation, const lx_array *example);
/* Copies the elements. */
lx_value *make_constant(lx_graph *builder, const lx_array *array);

#endif
