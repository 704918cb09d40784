/* An lx_module: a parsed file, which builds the graphs of its functions. */
#ifndef LAZIX_PYTHON_SOURCE_H
#define LAZIX_PYTHON_SOURCE_H

#include "module.h"

bool add_source(PyObject *module);

#endif
