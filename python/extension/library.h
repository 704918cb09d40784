/* An lx_library: a compiled .so file, which makes plans for its functions. */
#ifndef LAZIX_PYTHON_LIBRARY_H
#define LAZIX_PYTHON_LIBRARY_H

#include "module.h"

bool add_library(PyObject *module);

#endif
