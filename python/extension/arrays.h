/* Between Python's arrays and numbers, and lx_array. */
#ifndef LAZIX_PYTHON_ARRAYS_H
#define LAZIX_PYTHON_ARRAYS_H

#include "module.h"

/* Room for one element of any type. */
union element {
    bool flag;
    int64_t integer;
    uint64_t natural;
    double real[2];
};

/* LX_TYPE_COUNT if lazix has no such type. */
lx_type type_of_dtype(PyArray_Descr *dtype);
/* A borrowed reference. NULL, with an exception, if the type needs ml_dtypes and that is missing. */
PyArray_Descr *dtype_of_type(lx_type type);

/* Describes an ndarray in place, or a number or NumPy scalar by copying it to `element`. Returns false, with no
 * exception, for anything else. */
bool describe(PyObject *object, lx_array *array, union element *element);
/* The same, but raises. */
bool describe_or_raise(PyObject *object, lx_array *array, union element *element);
/* The type, rank and flags as one number: what a graph's parameter fixes. */
static inline long signature_of(const lx_array *array) {
    return array->type | array->rank << 8 | array->flags << 16;
}
/* signature_of an object, or None if it cannot be described. */
PyObject *array_signature(PyObject *module, PyObject *object);

/* A Python number if `flags` has LX_WEAK, else a NumPy scalar. */
PyObject *wrap_element(void *data, lx_type type, uint32_t flags);
/* Takes over the result's `owner`, even on failure. `arguments` are the objects that a view may be of. */
PyObject *wrap_result(const lx_array *result, PyObject *const *arguments);

bool add_arrays(PyObject *module);

#endif
