/* NumPy's .npy format, versions 1 to 3. */
#ifndef LAZIX_CLI_NPY_H
#define LAZIX_CLI_NPY_H

#include "cli/files.h"

#include <lazix/lazix.h>

enum { NPY_HEADER_SIZE = 1024 };

/* Describes the array in a file's contents, whose bytes it puts in this machine's order. Returns NULL, or what is wrong
 * with the file. */
const char *npy_decode(struct bytes contents, lx_array *array);

/* Whether the elements lie in C or Fortran order with no gaps, as a file needs them. */
bool npy_is_dense(const lx_array *array);
/* The header and the data of the file for a dense array. Returns false if the format has no name for its type. */
bool npy_encode(const lx_array *array, char header[NPY_HEADER_SIZE], struct bytes parts[2]);

#endif
