/* The base class of compiled functions. A call runs the first of `_plans` that serves it, and enters Python, at the
 * method `_call_slowly`, only if none does. */
#ifndef LAZIX_PYTHON_DISPATCHER_H
#define LAZIX_PYTHON_DISPATCHER_H

#include "module.h"

bool add_dispatcher(PyObject *module);

#endif
