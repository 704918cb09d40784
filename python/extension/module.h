/* What every file of the extension shares: Python's stable ABI, NumPy's C API, the context and errors. */
#ifndef LAZIX_PYTHON_MODULE_H
#define LAZIX_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL lazix_numpy_api
#ifndef DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <lazix/lazix.h>

/* Kept out of line, so that a small call does not pay to set up for it. */
#define RARE __attribute__((noinline))

extern lx_context *context;

/* Raises NumPy's exception for a status, with the calling thread's message. Returns NULL. */
PyObject *raise_status(lx_status status);

PyObject *string_or_none(const char *text);

/* Makes a type and adds it to the module. NULL on failure. */
PyTypeObject *add_type(PyObject *module, PyType_Spec *spec);

/* Frees an instance of such a type, as the last step of its tp_dealloc. */
void free_instance(void *instance);

#endif
