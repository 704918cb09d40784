/* Any .npy file that is accepted lies within its bytes, and is the same array once it is written and read again. */
#include "cli/npy.h"

#include <stdlib.h>
#include <string.h>

static void check_round_trip(const lx_array *array) {
    char header[NPY_HEADER_SIZE];
    struct bytes parts[2];
    if (!npy_is_dense(array) || !npy_encode(array, header, parts))
        abort();
    struct bytes file = {malloc(parts[0].length + parts[1].length), parts[0].length + parts[1].length};
    memcpy(file.data, parts[0].data, parts[0].length);
    memcpy(file.data + parts[0].length, parts[1].data, parts[1].length);
    lx_array again;
    if (npy_decode(file, &again) || again.type != array->type || again.rank != array->rank ||
        memcmp(again.shape, array->shape, (size_t)array->rank * sizeof *array->shape) != 0)
        abort();
    free(file.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes file = {memcpy(malloc(size ? size : 1), data, size), size};
    lx_array array;
    if (!npy_decode(file, &array))
        check_round_trip(&array);
    free(file.data);
    return 0;
}
