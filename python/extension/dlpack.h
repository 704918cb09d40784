/* Between lx_array and the tensors of a library that has DLPack's table of C functions. */
#ifndef LAZIX_PYTHON_DLPACK_H
#define LAZIX_PYTHON_DLPACK_H

#include "module.h"

#include <dlpack/dlpack.h>

/* The table of a tensor type. NULL, with an exception, if it has none. */
const DLPackExchangeAPI *exchange_of(PyObject *type);
/* Describes a tensor in place, and says where it is. False with an exception. */
bool describe_tensor(const DLPackExchangeAPI *exchange, PyObject *tensor, lx_array *array, DLDevice *device);
/* Takes over the result's `owner`, even on failure. The result must not be a view of an argument. */
PyObject *wrap_tensor(const DLPackExchangeAPI *exchange, const lx_array *result, DLDevice device);

#endif
