/* NVIDIA's driver, which is opened when first needed, so that nothing links against it. */
#ifndef LAZIX_RUNTIME_CUDA_DRIVER_H
#define LAZIX_RUNTIME_CUDA_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(field, symbol, parameters). Each returns a CUresult. Handles and device addresses are pointers here. */
#define DRIVER_FUNCTIONS(X)                                                                                            \
    X(init, cuInit, (unsigned flags))                                                                                  \
    X(error_string, cuGetErrorString, (int error, const char **text))                                                  \
    X(get_device, cuDeviceGet, (int *device, int ordinal))                                                             \
    X(device_attribute, cuDeviceGetAttribute, (int *value, int attribute, int device))                                 \
    X(device_memory, cuDeviceTotalMem_v2, (size_t *bytes, int device))                                                 \
    X(retain_context, cuDevicePrimaryCtxRetain, (void **context, int device))                                          \
    X(push_context, cuCtxPushCurrent_v2, (void *context))                                                              \
    X(pop_context, cuCtxPopCurrent_v2, (void **context))                                                               \
    X(current_device, cuCtxGetDevice, (int *device))                                                                   \
    X(wait_for_context, cuCtxSynchronize, (void))                                                                      \
    X(pointer_attribute, cuPointerGetAttribute, (void *value, int attribute, const void *pointer))                     \
    X(load_module, cuModuleLoadDataEx, (void **module, const void *ptx, unsigned count, int *options, void **values))  \
    X(get_function, cuModuleGetFunction, (void **function, void *module, const char *name))                            \
    X(unload_module, cuModuleUnload, (void *module))                                                                   \
    X(launch, cuLaunchKernel,                                                                                          \
      (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,          \
       unsigned block_z, unsigned shared_bytes, void *stream, void **parameters, void **extra))                        \
    X(create_pool, cuMemPoolCreate, (void **pool, const struct pool_properties *properties))                           \
    X(set_pool, cuMemPoolSetAttribute, (void *pool, int attribute, void *value))                                       \
    X(ask_pool, cuMemPoolGetAttribute, (void *pool, int attribute, void *value))                                       \
    X(trim_pool, cuMemPoolTrimTo, (void *pool, size_t kept))                                                           \
    X(allocate, cuMemAllocFromPoolAsync, (void **memory, size_t bytes, void *pool, void *stream))                      \
    X(release, cuMemFreeAsync, (void *memory, void *stream))                                                           \
    X(allocate_pinned, cuMemHostAlloc, (void **memory, size_t bytes, unsigned flags))                                  \
    X(fill, cuMemsetD8Async, (void *memory, unsigned char value, size_t bytes, void *stream))                          \
    X(copy, cuMemcpyAsync, (void *to, const void *from, size_t bytes, void *stream))                                   \
    X(wait_for_stream, cuStreamSynchronize, (void *stream))                                                            \
    X(create_event, cuEventCreate, (void **event, unsigned flags))                                                     \
    X(record_event, cuEventRecord, (void *event, void *stream))                                                        \
    X(await_event, cuStreamWaitEvent, (void *stream, void *event, unsigned flags))                                     \
    X(destroy_event, cuEventDestroy_v2, (void *event))

/* X(name, value), as in cuda.h, where CU_ or CUDA_ comes before the name. */
#define DRIVER_CONSTANTS(X)                                                                                            \
    X(ERROR_INVALID_VALUE, 1)                                                                                          \
    X(ERROR_OUT_OF_MEMORY, 2)                                                                                          \
    X(DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                                                   \
    X(POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                                             \
    X(JIT_ERROR_LOG_BUFFER, 5)                                                                                         \
    X(JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                                              \
    X(MEM_ALLOCATION_TYPE_PINNED, 1)                                                                                   \
    X(MEM_LOCATION_TYPE_DEVICE, 1)                                                                                     \
    X(MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                                               \
    X(MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 5)                                                                            \
    X(MEMHOSTALLOC_PORTABLE, 1)                                                                                        \
    X(MEMHOSTALLOC_DEVICEMAP, 2)                                                                                       \
    X(EVENT_DISABLE_TIMING, 2)

#define DRIVER_ENUMERATOR(name, value) DRIVER_##name = (value),
enum { DRIVER_CONSTANTS(DRIVER_ENUMERATOR) };
#undef DRIVER_ENUMERATOR

/* A CUmemPoolProps. */
struct pool_properties {
    int allocation_type, handle_types, location_type, device;
    uint64_t zeros[9];
};

#define DRIVER_FIELD(field, symbol, parameters) int(*field) parameters;
struct driver {
    DRIVER_FUNCTIONS(DRIVER_FIELD)
};
#undef DRIVER_FIELD

/* The driver, initialised. If there is none, or it finds no GPU, NULL with the reason in `*problem`. */
const struct driver *open_driver(const char **problem);

#endif
