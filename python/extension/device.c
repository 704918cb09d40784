#include "device.h"

#include "arrays.h"
#include "dlpack.h"

#include <stddef.h>
#include <structmember.h>

struct device_buffer {
    PyObject head;
    lx_array array;            /* its `owner` is the buffer's to release */
    PyObject *base;            /* keeps the memory alive, or NULL */
    PyObject *source;          /* the user's array that this stands for, or NULL */
    unsigned long long stream; /* on which its contents are ready */
    int gpu;
    bool waits; /* its library may reuse the memory as soon as a call returns */
};

static PyTypeObject *buffer_type;

static struct device_buffer *as_buffer(PyObject *object) {
    return PyObject_TypeCheck(object, buffer_type) ? (struct device_buffer *)object : NULL;
}

static lx_host host_of(const struct device_buffer *buffer) {
    return (lx_host){.stream = (void *)(uintptr_t)buffer->stream};
}

bool describe_device_buffer(PyObject *object, lx_array *array) {
    const struct device_buffer *buffer = as_buffer(object);
    if (buffer) {
        *array = buffer->array;
        array->owner = NULL;
        array->flags &= LX_READ_ONLY;
    }
    return buffer;
}

/* Takes over the array's `owner`, even on failure. */
static struct device_buffer *create_buffer(PyObject *type, const lx_array *array, PyObject *base) {
    struct device_buffer *buffer = (struct device_buffer *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (!buffer) {
        lx_release(array->owner);
        return NULL;
    }
    buffer->array = *array;
    buffer->array.flags &= LX_READ_ONLY | LX_SCALAR;
    buffer->array.capacity = 0;
    buffer->base = Py_XNewRef(base);
    return buffer;
}

static void destroy(struct device_buffer *buffer) {
    lx_release(buffer->array.owner);
    Py_XDECREF(buffer->base);
    Py_XDECREF(buffer->source);
    free_instance(buffer);
}

static PyObject *from_capsule(PyObject *type, PyObject *arguments) {
    PyObject *capsule;
    int is_mutable;
    lx_array array;
    if (!PyArg_ParseTuple(arguments, "Op", &capsule, &is_mutable))
        return NULL;
    PyObject *holder = consume_capsule(capsule, &array, is_mutable);
    struct device_buffer *buffer = holder ? create_buffer(type, &array, holder) : NULL;
    Py_XDECREF(holder);
    return (PyObject *)buffer;
}

/* The array's address is taken to be the GPU's, so it must never be read. */
static PyObject *from_layout(PyObject *type, PyObject *layout) {
    lx_array array;
    union element element;
    if (!PyArray_CheckExact(layout))
        return PyErr_Format(PyExc_TypeError, "a layout must be an ndarray");
    if (!describe_or_raise(layout, &array, &element))
        return NULL;
    array.device = LX_CUDA;
    return (PyObject *)create_buffer(type, &array, NULL);
}

static bool copy_to(lx_device device, const lx_array *array, lx_array *copy, lx_host host) {
    PyThreadState *thread = PyEval_SaveThread();
    lx_status status = lx_copy(context, array, device, copy, &host);
    PyEval_RestoreThread(thread);
    return !status || raise_status(status);
}

static PyObject *to_host(const lx_array *array, lx_host host) {
    lx_array copy;
    return copy_to(LX_CPU, array, &copy, host) ? wrap_result(&copy, NULL) : NULL;
}

static PyObject *download(struct device_buffer *buffer, PyObject *Py_UNUSED(nothing)) {
    return to_host(&buffer->array, host_of(buffer));
}

static lx_status share(const struct device_buffer *buffer, unsigned long long first, unsigned long long then) {
    if (first == then || (first | then) == 1) /* 0 and 1 both name the legacy default stream */
        return LX_OK;
    return lx_share_with_stream(context, &buffer->array, &(lx_host){.stream = (void *)(uintptr_t)first},
                                (void *)(uintptr_t)then);
}

static PyObject *share_with(struct device_buffer *buffer, PyObject *stream) {
    unsigned long long handle = PyLong_AsUnsignedLongLong(stream);
    if (PyErr_Occurred())
        return NULL;
    lx_status status = share(buffer, buffer->stream, handle);
    return status ? raise_status(status) : Py_NewRef(Py_None);
}

static PyObject *to_capsule(struct device_buffer *buffer, PyObject *versioned) {
    return make_capsule(&buffer->array, (DLDevice){kDLCUDA, buffer->gpu}, &buffer->head, versioned == Py_True);
}

static PyObject *list_of(const int64_t *items, int count) {
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++)
        if (PyList_SetItem(list, i, PyLong_FromLongLong(items[i])) || PyErr_Occurred())
            Py_CLEAR(list);
    return list;
}

static PyObject *layout(struct device_buffer *buffer, PyObject *Py_UNUSED(nothing)) {
    const lx_array *array = &buffer->array;
    PyArray_Descr *dtype = dtype_of_type(array->type);
    return dtype ? Py_BuildValue("KONNi", (unsigned long long)(uintptr_t)array->data, dtype,
                                 list_of(array->shape, array->rank), list_of(array->strides, array->rank),
                                 (int)(array->flags & LX_READ_ONLY))
                 : NULL;
}

static bool use_as_workspace(const struct device_buffer *buffer, lx_host *host) {
    const lx_array *array = &buffer->array;
    if (array->rank != 1 || array->strides[0] != lx_type_size(array->type) || !array->shape[0] ||
        array->flags & LX_READ_ONLY)
        return PyErr_Format(PyExc_ValueError, "a workspace must be a writable, contiguous array of rank 1");
    host->workspace = array->data;
    host->workspace_bytes = (size_t)(array->shape[0] * array->strides[0]);
    return true;
}

static PyObject *collect(struct device_buffer *buffer, PyObject *arguments) {
    int count;
    lx_host host = host_of(buffer);
    if (!PyArg_ParseTuple(arguments, "i", &count) || !use_as_workspace(buffer, &host))
        return NULL;
    int64_t *lengths = PyMem_Calloc(count > 0 ? count : 1, sizeof *lengths);
    if (!lengths)
        return PyErr_NoMemory();
    PyThreadState *thread = PyEval_SaveThread();
    lx_status status = lx_collect(context, &host, count, lengths);
    PyEval_RestoreThread(thread);
    PyObject *list = status ? raise_status(status) : list_of(lengths, count);
    PyMem_Free(lengths);
    return list;
}

PyObject *measure_workspace(lx_function *function, lx_array *arrays) {
    size_t bytes = 0;
    PyThreadState *thread = PyEval_SaveThread();
    lx_status status = lx_measure(context, function, arrays, arrays + lx_parameter_count(function), &bytes);
    PyEval_RestoreThread(thread);
    return !status ? PyLong_FromSize_t(bytes) : status == LX_MISMATCH ? NULL : raise_status(status);
}

/* Takes over the result's `owner`, even on failure. A Python number is the host's, as the arguments that are. */
static PyObject *wrap_on_device(const lx_array *result, PyObject *const *arguments, struct device_buffer *first,
                                PyObject *workspace) {
    if (result->device == LX_CPU)
        return wrap_result(result, arguments);
    if (result->flags & LX_WEAK && !workspace) {
        PyObject *number = to_host(result, host_of(first));
        lx_release(result->owner);
        return number;
    }
    struct device_buffer *viewed = result->flags & LX_VIEW ? as_buffer(arguments[result->base]) : NULL;
    struct device_buffer *buffer =
        create_buffer((PyObject *)Py_TYPE(&first->head), result, viewed ? &viewed->head : workspace);
    if (!buffer)
        return NULL;
    buffer->array.flags |= viewed ? viewed->array.flags & LX_READ_ONLY : 0;
    buffer->stream = first->stream;
    buffer->gpu = first->gpu;
    PyObject *wrapped = PyObject_CallMethod(&first->head, "_finish", "(O)", buffer);
    Py_DECREF(&buffer->head);
    return wrapped;
}

/* An argument that is ready on another stream is waited for, and that stream then waits for the call. */
static lx_status run_in_order(lx_function *function, PyObject **objects, lx_array *arrays,
                              const struct device_buffer *first, lx_host host) {
    int count = lx_parameter_count(function);
    lx_status status = LX_OK;
    bool waits = false;
    for (int i = 0; i < count && !status; i++) {
        const struct device_buffer *buffer = arrays[i].device == LX_CUDA ? (struct device_buffer *)objects[i] : first;
        status = share(buffer, buffer->stream, first->stream);
        waits |= buffer->waits;
    }
    if (status)
        return status;
    status = lx_run(context, function, arrays, arrays + count, &host);
    lx_status later = waits && !host.workspace ? lx_wait(context, &first->array, &host) : LX_OK;
    for (int i = 0; i < count && !later; i++)
        if (arrays[i].device == LX_CUDA)
            later = share(first, first->stream, ((struct device_buffer *)objects[i])->stream);
    for (int i = 0; later && !status && i < lx_result_count(function); i++)
        lx_release(arrays[count + i].owner);
    return later ? later : status;
}

bool run_on_device(lx_function *function, PyObject **objects, lx_array *arrays, PyObject *workspace) {
    int count = lx_parameter_count(function), at = 0;
    while (!workspace && arrays[at].device != LX_CUDA)
        at++;
    struct device_buffer *first = as_buffer(workspace ? workspace : objects[at]);
    if (!first)
        return PyErr_Format(PyExc_TypeError, "a workspace must be on a GPU");
    lx_host host = host_of(first);
    if (workspace && !use_as_workspace(first, &host))
        return false;
    PyThreadState *thread = PyEval_SaveThread();
    lx_status status = run_in_order(function, objects, arrays, first, host);
    PyEval_RestoreThread(thread);
    if (status)
        return status != LX_MISMATCH && raise_status(status);
    bool wrapped = true;
    for (int i = count; i < count + lx_result_count(function); i++) {
        if (wrapped)
            wrapped = (objects[i] = wrap_on_device(&arrays[i], objects, first, workspace));
        else
            lx_release(arrays[i].owner);
    }
    for (int i = 0; i < count; i++) {
        struct device_buffer *buffer = arrays[i].device == LX_CUDA ? (struct device_buffer *)objects[i] : NULL;
        if (buffer && buffer->source) {
            objects[i] = Py_NewRef(buffer->source);
            Py_DECREF(&buffer->head);
        }
    }
    return wrapped;
}

bool add_device(PyObject *module) {
    static PyMethodDef methods[] = {
        {"_from_capsule", from_capsule, METH_VARARGS | METH_CLASS, NULL},
        {"_from_layout", from_layout, METH_O | METH_CLASS, NULL},
        {"_to_capsule", (PyCFunction)to_capsule, METH_O, NULL},
        {"_share_with", (PyCFunction)share_with, METH_O, NULL},
        {"_collect", (PyCFunction)collect, METH_VARARGS, NULL},
        {"_layout", (PyCFunction)layout, METH_NOARGS, NULL},
        {"numpy", (PyCFunction)download, METH_NOARGS, "A copy in the host's memory."},
        {0},
    };
    static PyMemberDef members[] = {
        {"_source", T_OBJECT, offsetof(struct device_buffer, source), 0, NULL},
        {"_stream", T_ULONGLONG, offsetof(struct device_buffer, stream), 0, NULL},
        {"_gpu", T_INT, offsetof(struct device_buffer, gpu), 0, NULL},
        {"_waits", T_BOOL, offsetof(struct device_buffer, waits), 0, NULL},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0}};
    static PyType_Spec spec = {"lazix._core.DeviceBuffer", sizeof(struct device_buffer), 0,
                               Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return (buffer_type = add_type(module, &spec));
}
