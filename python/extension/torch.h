/* What the PyTorch back end needs in C: the type TensorFunction, which runs a graph on tensors and Python numbers, on
 * PyTorch's threads and current stream. Dynamo has checked the arguments already, so there is no pattern to match. */
#ifndef LAZIX_PYTHON_TORCH_H
#define LAZIX_PYTHON_TORCH_H

#include "module.h"

bool add_torch(PyObject *module);

#endif
