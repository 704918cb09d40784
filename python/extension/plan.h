/* A plan is one trace of a function, ready to call: a pattern, an lx_function, and a template for what it returns. */
#ifndef LAZIX_PYTHON_PLAN_H
#define LAZIX_PYTHON_PLAN_H

#include "pattern.h"

extern PyTypeObject *plan_type;

/* Takes over the function, unless it belongs to `library`, which may be NULL. The last two are as for Plan(). */
PyObject *plan_create(lx_function *function, PyObject *library, PyObject *pattern, PyObject *describe_results);

/* Runs a call and returns what the function does. NULL with no exception means that the plan does not serve the call,
 * and that nothing was done. */
PyObject *plan_run(PyObject *plan, const struct arguments *arguments);

/* lx_dump, as a str. */
PyObject *dump_stage(lx_function *function, const lx_array *arguments, const char *stage, bool after_each);

bool add_plan(PyObject *module);

#endif
