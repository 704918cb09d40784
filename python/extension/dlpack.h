/* Between lx_array and the tensors of other libraries: through DLPack's table of C functions, or in its capsules. */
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

/* Describes the tensor in a capsule, and returns what now keeps it alive; or NULL with an exception. A capsule from
 * before DLPack 1.0 cannot say whether it may be written, so it is read-only unless `is_mutable`. */
PyObject *consume_capsule(PyObject *capsule, lx_array *array, bool is_mutable);
/* A capsule whose tensor keeps `holder` alive. */
PyObject *make_capsule(const lx_array *array, DLDevice device, PyObject *holder, bool versioned);

#endif
