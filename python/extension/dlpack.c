#include "dlpack.h"

#include <stdlib.h>

static const uint8_t type_codes[LX_TYPE_COUNT] = {
    [LX_BOOL] = kDLBool,
    [LX_I8] = kDLInt,
    [LX_I16] = kDLInt,
    [LX_I32] = kDLInt,
    [LX_I64] = kDLInt,
    [LX_U8] = kDLUInt,
    [LX_U16] = kDLUInt,
    [LX_U32] = kDLUInt,
    [LX_U64] = kDLUInt,
    [LX_F16] = kDLFloat,
    [LX_BF16] = kDLBfloat,
    [LX_F32] = kDLFloat,
    [LX_F64] = kDLFloat,
    [LX_C64] = kDLComplex,
    [LX_C128] = kDLComplex,
    [LX_F8E4M3FN] = kDLFloat8_e4m3fn,
    [LX_F8E5M2] = kDLFloat8_e5m2,
};

const DLPackExchangeAPI *exchange_of(PyObject *type) {
    PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
    const DLPackExchangeAPI *exchange = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    if (exchange &&
        (exchange->header.version.major != DLPACK_MAJOR_VERSION || !exchange->dltensor_from_py_object_no_sync))
        return (void *)PyErr_Format(PyExc_TypeError, "%R has a version of DLPack that lazix cannot use", type);
    return exchange;
}

static lx_type type_of(DLDataType given) {
    lx_type type = 0;
    while (type < LX_TYPE_COUNT && (type_codes[type] != given.code || 8 * lx_type_size(type) != given.bits))
        type++;
    return given.lanes == 1 ? type : LX_TYPE_COUNT;
}

bool describe_tensor(const DLPackExchangeAPI *exchange, PyObject *tensor, lx_array *array, DLDevice *device) {
    DLTensor given;
    if (exchange->dltensor_from_py_object_no_sync(tensor, &given))
        return false;
    *device = given.device;
    array->type = type_of(given.dtype);
    if (array->type == LX_TYPE_COUNT || given.ndim > LX_MAX_RANK ||
        (device->device_type != kDLCPU && device->device_type != kDLCUDA)) {
        PyErr_SetString(PyExc_TypeError, "lazix does not support this tensor's type, rank or device");
        return false;
    }
    array->data = given.byte_offset ? (char *)given.data + given.byte_offset : given.data;
    array->rank = given.ndim;
    array->device = device->device_type == kDLCUDA ? LX_CUDA : LX_CPU;
    array->flags = 0;
    array->base = array->capacity = 0;
    array->owner = NULL;
    for (int axis = 0; axis < given.ndim; axis++) {
        array->shape[axis] = given.shape[axis];
        array->strides[axis] = given.strides[axis] * (given.dtype.bits / 8);
    }
    return true;
}

struct managed {
    DLManagedTensorVersioned tensor;
    int64_t layout[]; /* the sizes, then the strides */
};

/* Any thread may call this, without the GIL. */
static void release_tensor(DLManagedTensorVersioned *tensor) {
    lx_release(tensor->manager_ctx);
    free(tensor);
}

PyObject *wrap_tensor(const DLPackExchangeAPI *exchange, const lx_array *result, DLDevice device) {
    struct managed *managed = malloc(sizeof *managed + 2 * sizeof(int64_t) * (size_t)result->rank);
    if (!managed) {
        lx_release(result->owner);
        return PyErr_NoMemory();
    }
    int size = lx_type_size(result->type);
    int64_t *shape = managed->layout, *strides = shape + result->rank;
    for (int axis = 0; axis < result->rank; axis++) {
        shape[axis] = result->shape[axis];
        strides[axis] = result->strides[axis] / size;
    }
    managed->tensor = (DLManagedTensorVersioned){
        .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
        .manager_ctx = result->owner,
        .deleter = release_tensor,
        .dl_tensor = {result->data, device, result->rank, {type_codes[result->type], 8 * size, 1}, shape, strides, 0},
    };
    void *tensor = NULL;
    return exchange->managed_tensor_to_py_object_no_sync(&managed->tensor, &tensor) ? NULL : tensor;
}
