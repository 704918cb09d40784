/* Arrays on a GPU. lazix._device builds the class that users see on this one. */
#ifndef LAZIX_PYTHON_DEVICE_H
#define LAZIX_PYTHON_DEVICE_H

#include "module.h"

/* False, with no exception, unless the object is a DeviceBuffer. */
bool describe_device_buffer(PyObject *object, lx_array *array);

/* Runs a function on the stream of its workspace, or if that is NULL, of its first argument on a GPU. `objects` and
 * `arrays` hold the arguments and have room for the results; each object becomes what the user should get for it. False
 * with an exception, or with none if the function is not for these arguments. */
bool run_on_device(lx_function *function, PyObject **objects, lx_array *arrays, PyObject *workspace);
/* The bytes of workspace that the call needs. NULL as above. */
PyObject *measure_workspace(lx_function *function, lx_array *arrays);

bool add_device(PyObject *module);

#endif
