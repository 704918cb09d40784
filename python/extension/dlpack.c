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

static bool describe_fields(const DLTensor *given, lx_array *array) {
    DLDeviceType device = given->device.device_type;
    array->type = type_of(given->dtype);
    if (array->type == LX_TYPE_COUNT || given->ndim > LX_MAX_RANK ||
        (device != kDLCPU && device != kDLCUDA && device != kDLCUDAManaged)) {
        PyErr_SetString(PyExc_TypeError, "lazix does not support this tensor's type, rank or device");
        return false;
    }
    array->data = given->byte_offset ? (char *)given->data + given->byte_offset : given->data;
    array->rank = given->ndim;
    array->device = device == kDLCPU ? LX_CPU : LX_CUDA;
    array->flags = 0;
    array->base = array->capacity = 0;
    array->owner = NULL;
    int64_t size = given->dtype.bits / 8, contiguous = size;
    for (int axis = given->ndim; axis--; contiguous *= given->shape[axis]) {
        array->shape[axis] = given->shape[axis];
        array->strides[axis] = given->strides ? (int64_t)((uint64_t)given->strides[axis] * size) : contiguous;
    }
    return true;
}

bool describe_tensor(const DLPackExchangeAPI *exchange, PyObject *tensor, lx_array *array, DLDevice *device) {
    DLTensor given;
    if (exchange->dltensor_from_py_object_no_sync(tensor, &given))
        return false;
    *device = given.device;
    return describe_fields(&given, array);
}

struct managed {
    DLManagedTensorVersioned tensor;
    DLManagedTensor legacy; /* the same, for a consumer from before DLPack 1.0 */
    int64_t layout[];       /* the sizes, then the strides */
};

static struct managed *manage(const lx_array *array, DLDevice device, void *holder,
                              void (*deleter)(DLManagedTensorVersioned *)) {
    struct managed *managed = malloc(sizeof *managed + 2 * sizeof(int64_t) * (size_t)array->rank);
    if (!managed)
        return (void *)PyErr_NoMemory();
    int size = lx_type_size(array->type);
    int64_t *shape = managed->layout, *strides = shape + array->rank;
    for (int axis = 0; axis < array->rank; axis++) {
        shape[axis] = array->shape[axis];
        strides[axis] = array->strides[axis] / size;
    }
    managed->tensor = (DLManagedTensorVersioned){
        .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
        .manager_ctx = holder,
        .deleter = deleter,
        .dl_tensor = {array->data, device, array->rank, {type_codes[array->type], 8 * size, 1}, shape, strides, 0},
    };
    return managed;
}

/* Any thread may call this, without the GIL. */
static void release_tensor(DLManagedTensorVersioned *tensor) {
    lx_release(tensor->manager_ctx);
    free(tensor);
}

PyObject *wrap_tensor(const DLPackExchangeAPI *exchange, const lx_array *result, DLDevice device) {
    struct managed *managed = manage(result, device, result->owner, release_tensor);
    if (!managed) {
        lx_release(result->owner);
        return NULL;
    }
    void *tensor = NULL;
    return exchange->managed_tensor_to_py_object_no_sync(&managed->tensor, &tensor) ? NULL : tensor;
}

static const char versioned_name[] = "dltensor_versioned", legacy_name[] = "dltensor";

/* A consumer renames a capsule, and then the tensor is the consumer's to delete. */
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        DLManagedTensorVersioned *tensor = PyCapsule_GetPointer(capsule, versioned_name);
        if (tensor->deleter)
            tensor->deleter(tensor);
    } else if (PyCapsule_IsValid(capsule, legacy_name)) {
        DLManagedTensor *tensor = PyCapsule_GetPointer(capsule, legacy_name);
        if (tensor->deleter)
            tensor->deleter(tensor);
    }
}

PyObject *consume_capsule(PyObject *capsule, lx_array *array, bool is_mutable) {
    bool versioned = PyCapsule_IsValid(capsule, versioned_name);
    const char *name = versioned ? versioned_name : legacy_name;
    void *managed = PyCapsule_GetPointer(capsule, name);
    const DLManagedTensorVersioned *tensor = managed;
    if (!managed)
        return NULL;
    if (versioned && tensor->version.major != DLPACK_MAJOR_VERSION)
        return PyErr_Format(PyExc_BufferError, "lazix cannot use version %u of DLPack", tensor->version.major);
    if (!describe_fields(versioned ? &tensor->dl_tensor : &((DLManagedTensor *)managed)->dl_tensor, array))
        return NULL;
    if (versioned ? tensor->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED) : !is_mutable)
        array->flags = LX_READ_ONLY;
    PyObject *holder = PyCapsule_New(managed, name, destroy_capsule);
    if (holder)
        PyCapsule_SetName(capsule, versioned ? "used_dltensor_versioned" : "used_dltensor");
    return holder;
}

static void release_holder(DLManagedTensorVersioned *tensor) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)tensor->manager_ctx);
        PyGILState_Release(state);
    }
    free(tensor);
}

static void release_legacy(DLManagedTensor *tensor) {
    release_holder(tensor->manager_ctx);
}

PyObject *make_capsule(const lx_array *array, DLDevice device, PyObject *holder, bool versioned) {
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] > 1 && array->strides[axis] % lx_type_size(array->type))
            return PyErr_Format(PyExc_BufferError, "DLPack cannot describe strides that are not whole elements");
    if (array->flags & LX_READ_ONLY && !versioned)
        return PyErr_Format(PyExc_BufferError, "DLPack before 1.0 cannot describe a read-only array");
    struct managed *managed = manage(array, device, holder, release_holder);
    if (!managed)
        return NULL;
    Py_INCREF(holder);
    managed->tensor.flags = array->flags & LX_READ_ONLY ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
    managed->legacy = (DLManagedTensor){managed->tensor.dl_tensor, managed, release_legacy};
    PyObject *capsule = versioned ? PyCapsule_New(managed, versioned_name, destroy_capsule)
                                  : PyCapsule_New(&managed->legacy, legacy_name, destroy_capsule);
    if (!capsule)
        release_holder(&managed->tensor);
    return capsule;
}
