/* The parts of the API that only pass on to the runtime. */
#include "ir/type.h"
#include "runtime/call.h"
#include "runtime/layout.h"
#include "runtime/memory.h"

#include <lazix/lazix.h>

const char *lx_type_name(lx_type type) {
    return (unsigned)type < LX_TYPE_COUNT ? types[type].name : NULL;
}

int lx_type_size(lx_type type) {
    return (unsigned)type < LX_TYPE_COUNT ? types[type].size : 0;
}

lx_array lx_array_of(void *data, lx_type type, int rank, const int64_t *shape) {
    lx_array array;
    array_describe(&array, data, type, rank, shape);
    return array;
}

void lx_release(void *owner) {
    block_release(owner);
}

size_t lx_release_pool(void) {
    return memory_release_pool() + cuda_release_pools();
}

uint64_t lx_kernel_launches(void) {
    return kernel_launches();
}
