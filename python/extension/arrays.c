#include "arrays.h"

#include "device.h"

#include <string.h>

static const struct {
    int number;
    lx_type type;
} numpy_types[] = {
    {NPY_BOOL, LX_BOOL},     {NPY_INT8, LX_I8},         {NPY_INT16, LX_I16},    {NPY_INT32, LX_I32},
    {NPY_INT64, LX_I64},     {NPY_UINT8, LX_U8},        {NPY_UINT16, LX_U16},   {NPY_UINT32, LX_U32},
    {NPY_UINT64, LX_U64},    {NPY_FLOAT16, LX_F16},     {NPY_FLOAT32, LX_F32},  {NPY_FLOAT64, LX_F64},
    {NPY_COMPLEX64, LX_C64}, {NPY_COMPLEX128, LX_C128}, {NPY_LONGLONG, LX_I64}, {NPY_ULONGLONG, LX_U64},
};

static const char *const ml_dtypes_names[LX_TYPE_COUNT] = {
    [LX_BF16] = "bfloat16",
    [LX_F8E4M3FN] = "float8_e4m3fn",
    [LX_F8E5M2] = "float8_e5m2",
};

static lx_type type_by_number[NPY_NTYPES_LEGACY];
static PyArray_Descr *dtypes[LX_TYPE_COUNT];

PyArray_Descr *dtype_of_type(lx_type type) {
    if (dtypes[type])
        return dtypes[type];
    PyObject *module = PyImport_ImportModule("ml_dtypes");
    PyObject *scalar_type = module ? PyObject_GetAttrString(module, ml_dtypes_names[type]) : NULL;
    if (scalar_type)
        PyArray_DescrConverter(scalar_type, &dtypes[type]);
    Py_XDECREF(scalar_type);
    Py_XDECREF(module);
    return dtypes[type];
}

RARE static lx_type type_of_ml_dtype(PyArray_Descr *dtype) {
    for (lx_type type = 0; type < LX_TYPE_COUNT; type++) {
        if (!ml_dtypes_names[type])
            continue;
        PyArray_Descr *known = dtype_of_type(type);
        if (!known)
            PyErr_Clear(); /* without ml_dtypes, this is some other package's type */
        else if (known->typeobj == dtype->typeobj)
            return type;
    }
    return LX_TYPE_COUNT;
}

inline lx_type type_of_dtype(PyArray_Descr *dtype) {
    if (!PyArray_ISNBO(dtype->byteorder))
        return LX_TYPE_COUNT;
    return (unsigned)dtype->type_num < NPY_NTYPES_LEGACY ? type_by_number[dtype->type_num] : type_of_ml_dtype(dtype);
}

static inline bool describe_ndarray(PyArrayObject *source, lx_array *array) {
    array->type = type_of_dtype(PyArray_DESCR(source));
    array->rank = PyArray_NDIM(source);
    if (array->type == LX_TYPE_COUNT || array->rank > LX_MAX_RANK)
        return false;
    array->data = PyArray_DATA(source);
    array->flags = PyArray_ISWRITEABLE(source) ? 0 : LX_READ_ONLY;
    const npy_intp *shape = PyArray_DIMS(source), *strides = PyArray_STRIDES(source);
    for (int axis = 0; axis < array->rank; axis++) {
        array->shape[axis] = shape[axis];
        array->strides[axis] = strides[axis];
    }
    return true;
}

static lx_type read_integer(PyObject *object, union element *element) {
    int overflow;
    element->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow)
        return LX_I64;
    element->natural = PyLong_AsUnsignedLongLong(object);
    if (!PyErr_Occurred())
        return LX_U64;
    PyErr_Clear();
    return LX_TYPE_COUNT;
}

static lx_type read_number(PyObject *object, union element *element) {
    if (PyLong_CheckExact(object))
        return read_integer(object, element);
    if (PyFloat_CheckExact(object)) {
        element->real[0] = PyFloat_AsDouble(object);
        return LX_F64;
    }
    if (PyBool_Check(object)) {
        element->flag = object == Py_True;
        return LX_BOOL;
    }
    if (!PyComplex_CheckExact(object))
        return LX_TYPE_COUNT;
    element->real[0] = PyComplex_RealAsDouble(object);
    element->real[1] = PyComplex_ImagAsDouble(object);
    return LX_C128;
}

static lx_type read_scalar(PyObject *object, union element *element) {
    PyArray_Descr *dtype = PyArray_DescrFromScalar(object);
    if (!dtype) {
        PyErr_Clear();
        return LX_TYPE_COUNT;
    }
    lx_type type = type_of_dtype(dtype);
    Py_DECREF((PyObject *)dtype);
    if (type == LX_TYPE_COUNT)
        return type;
    if (lx_type_size(type) > 2) {
        PyArray_ScalarAsCtype(object, element);
        return type;
    }
    /* For the types of ml_dtypes, that would give the element's address. */
    PyObject *array = PyArray_FromScalar(object, NULL);
    if (!array) {
        PyErr_Clear();
        return LX_TYPE_COUNT;
    }
    memcpy(element, PyArray_DATA((PyArrayObject *)array), (size_t)lx_type_size(type));
    Py_DECREF(array);
    return type;
}

RARE static bool describe_element(PyObject *object, lx_array *array, union element *element) {
    array->data = element;
    array->rank = 0;
    array->flags = LX_WEAK;
    array->type = read_number(object, element);
    if (array->type == LX_TYPE_COUNT && PyArray_IsScalar(object, Generic)) {
        array->flags = LX_SCALAR;
        array->type = read_scalar(object, element);
    }
    return array->type != LX_TYPE_COUNT || describe_device_buffer(object, array);
}

bool describe(PyObject *object, lx_array *array, union element *element) {
    array->device = LX_CPU;
    array->base = array->capacity = 0;
    array->owner = NULL;
    return PyArray_CheckExact(object) ? describe_ndarray((PyArrayObject *)object, array)
                                      : describe_element(object, array, element);
}

bool describe_or_raise(PyObject *object, lx_array *array, union element *element) {
    if (describe(object, array, element))
        return true;
    if (PyLong_CheckExact(object))
        PyErr_SetString(PyExc_OverflowError, "Python integer does not fit in 64 bits");
    else
        PyErr_Format(PyExc_TypeError, "lazix has no type for this %R", (PyObject *)Py_TYPE(object));
    return false;
}

PyObject *array_signature(PyObject *Py_UNUSED(module), PyObject *object) {
    lx_array array;
    union element element;
    return describe(object, &array, &element) ? PyLong_FromLong(signature_of(&array)) : Py_NewRef(Py_None);
}

/* The base of a result: gives its memory back when the last view of it goes. */
struct memory {
    PyObject head;
    void *owner;
};

static PyTypeObject *memory_type;

static void release_memory(struct memory *memory) {
    lx_release(memory->owner);
    PyObject_Free(memory);
    Py_DECREF((PyObject *)memory_type);
}

static PyObject *wrap_memory(void *owner) {
    struct memory *memory = PyObject_New(struct memory, memory_type);
    if (memory)
        memory->owner = owner;
    else
        lx_release(owner);
    return (PyObject *)memory;
}

PyObject *wrap_element(void *data, lx_type type, uint32_t flags) {
    PyArray_Descr *dtype = dtype_of_type(type);
    PyObject *scalar = dtype ? PyArray_Scalar(data, dtype, NULL) : NULL;
    if (!scalar || !(flags & LX_WEAK))
        return scalar;
    PyObject *number = PyObject_CallMethod(scalar, "item", NULL);
    Py_DECREF(scalar);
    return number;
}

PyObject *wrap_result(const lx_array *result, PyObject *const *arguments) {
    if (result->flags & (LX_WEAK | LX_SCALAR)) {
        PyObject *element = wrap_element(result->data, result->type, result->flags);
        lx_release(result->owner);
        return element;
    }
    PyObject *base = result->flags & LX_VIEW ? Py_NewRef(arguments[result->base]) : wrap_memory(result->owner);
    PyArray_Descr *dtype = base ? dtype_of_type(result->type) : NULL;
    if (!dtype) {
        Py_XDECREF(base);
        return NULL;
    }
    Py_INCREF((PyObject *)dtype);
    bool read_only = result->flags & LX_READ_ONLY || (PyArray_CheckExact(base) && !PyArray_ISWRITEABLE((void *)base));
    /* Given no address, NumPy would allocate, and read the flags as an order. */
    static union element nothing;
    PyObject *array =
        PyArray_NewFromDescr(&PyArray_Type, dtype, result->rank, result->shape, result->strides,
                             result->data ? result->data : &nothing, read_only ? 0 : NPY_ARRAY_WRITEABLE, NULL);
    if (!array)
        Py_DECREF(base);
    else if (PyArray_SetBaseObject((PyArrayObject *)array, base) < 0)
        Py_CLEAR(array);
    return array;
}

bool add_arrays(PyObject *module) {
    for (int number = 0; number < NPY_NTYPES_LEGACY; number++)
        type_by_number[number] = LX_TYPE_COUNT;
    for (size_t row = 0; row < sizeof numpy_types / sizeof *numpy_types; row++) {
        type_by_number[numpy_types[row].number] = numpy_types[row].type;
        if (!dtypes[numpy_types[row].type])
            dtypes[numpy_types[row].type] = PyArray_DescrFromType(numpy_types[row].number);
    }
    static PyType_Slot slots[] = {{Py_tp_dealloc, release_memory}, {0}};
    static PyType_Spec spec = {"lazix._core.Memory", sizeof(struct memory), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               slots};
    return (memory_type = add_type(module, &spec));
}
