#include "graph.h"

#include "arrays.h"

PyTypeObject *graph_type;

static int read_handle(PyObject *handle, lx_value **value) {
    *value = PyLong_AsVoidPtr(handle);
    return !PyErr_Occurred();
}

/* A tuple of handles as values, followed by as many NULLs. Free it with PyMem_Free. */
static lx_value **read_handles(PyObject *handles) {
    lx_value **values = PyMem_Calloc(2 * Py_SIZE(handles), sizeof *values);
    if (!values)
        return (lx_value **)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < Py_SIZE(handles); i++) {
        if (!read_handle(PyTuple_GetItem(handles, i), &values[i])) {
            PyMem_Free(values);
            return NULL;
        }
    }
    return values;
}

static PyObject *raise_and_recover(struct graph_object *self, lx_status status) {
    raise_status(status);
    lx_graph_recover(self->graph);
    return NULL;
}

/* What a builder returned, as a handle or an exception. */
static PyObject *built(struct graph_object *self, lx_value *value) {
    lx_status status = lx_graph_status(self->graph);
    return status ? raise_and_recover(self, status) : PyLong_FromVoidPtr(value);
}

bool graph_keep_example(struct graph_object *self, PyObject *object, lx_array *example) {
    PyObject *element = PyBytes_FromStringAndSize(NULL, sizeof(union element));
    bool kept = element && describe_or_raise(object, example, (union element *)PyBytes_AsString(element)) &&
                !PyList_Append(self->elements, element) && !PyList_Append(self->examples, object);
    Py_XDECREF(element);
    return kept;
}

static PyObject *parameter(struct graph_object *self, PyObject *arguments) {
    const char *name;
    PyObject *object;
    lx_array example;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &object) || !graph_keep_example(self, object, &example))
        return NULL;
    return built(self, lx_parameter_like(self->graph, name, NULL, &example));
}

static PyObject *constant(struct graph_object *self, PyObject *object) {
    if (object == Py_None || object == Py_Ellipsis)
        return built(self, object == Py_None ? lx_none(self->graph) : lx_ellipsis(self->graph));
    if (PyUnicode_Check(object)) {
        const char *text = PyUnicode_AsUTF8AndSize(object, NULL);
        return text ? built(self, lx_string(self->graph, text)) : NULL;
    }
    if (PyArray_DescrCheck(object)) {
        lx_type type = type_of_dtype((PyArray_Descr *)object);
        if (type == LX_TYPE_COUNT)
            return PyErr_Format(PyExc_TypeError, "lazix has no type for %R", object);
        return built(self, lx_dtype(self->graph, type));
    }
    lx_array array;
    union element element;
    return describe_or_raise(object, &array, &element) ? built(self, lx_constant(self->graph, &array)) : NULL;
}

static PyObject *group(struct graph_object *self, PyObject *arguments) {
    lx_kind kind;
    PyObject *handles;
    lx_value **items;
    if (!PyArg_ParseTuple(arguments, "iO!", &kind, &PyTuple_Type, &handles) || !(items = read_handles(handles)))
        return NULL;
    int count = Py_SIZE(handles);
    lx_value *value = kind == LX_KIND_SLICE && count == 3
                          ? lx_slice(self->graph, items[0], items[1], items[2])
                          : (kind == LX_KIND_LIST ? lx_list : lx_tuple)(self->graph, count, items);
    PyMem_Free(items);
    return built(self, value);
}

/* The keywords name the last of the arguments. */
static PyObject *call(struct graph_object *self, PyObject *arguments) {
    const char *name;
    PyObject *handles, *keywords;
    lx_value **values;
    if (!PyArg_ParseTuple(arguments, "sO!O!", &name, &PyTuple_Type, &handles, &PyTuple_Type, &keywords) ||
        !(values = read_handles(handles)))
        return NULL;
    int count = Py_SIZE(handles), named = Py_MIN(Py_SIZE(keywords), count);
    const char **names = (const char **)(values + count);
    for (int i = 0; i < named && !PyErr_Occurred(); i++)
        names[count - named + i] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(keywords, i), NULL);
    PyObject *handle = PyErr_Occurred() ? NULL : built(self, lx_call(self->graph, name, count, values, names));
    PyMem_Free(values);
    return handle;
}

static PyObject *items_of(const lx_value *value) {
    PyObject *items = PyTuple_New(lx_value_length(value));
    for (int i = 0; items && i < lx_value_length(value); i++) {
        PyObject *handle = PyLong_FromVoidPtr(lx_value_item(value, i));
        if (!handle || PyTuple_SetItem(items, i, handle) < 0)
            Py_CLEAR(items);
    }
    return items;
}

/* (kind, detail). The detail is the handles of a group, (dtype, rank) of a value that is known only at run time, or
 * else the Python object that the value is, and then the kind is None. */
static PyObject *inspect(struct graph_object *Py_UNUSED(self), PyObject *handle) {
    lx_value *value;
    if (!read_handle(handle, &value))
        return NULL;
    lx_kind kind = lx_value_kind(value);
    union element element;
    switch (kind) {
    case LX_KIND_NONE: return Py_BuildValue("OO", Py_None, Py_None);
    case LX_KIND_ELLIPSIS: return Py_BuildValue("OO", Py_None, Py_Ellipsis);
    case LX_KIND_STRING: return Py_BuildValue("Os", Py_None, lx_value_string(value));
    case LX_KIND_DTYPE: return Py_BuildValue("OO", Py_None, dtype_of_type(lx_value_type(value)));
    case LX_KIND_SLICE:
    case LX_KIND_TUPLE:
    case LX_KIND_LIST: return Py_BuildValue("iN", kind, items_of(value));
    default: break;
    }
    if (kind == LX_KIND_NUMBER && lx_value_constant(value, &element))
        return Py_BuildValue("ON", Py_None, wrap_element(&element, lx_value_type(value), LX_WEAK));
    int rank = kind == LX_KIND_ARRAY || kind == LX_KIND_RAGGED ? lx_value_length(value) : 0;
    return Py_BuildValue("i(Oi)", kind, dtype_of_type(lx_value_type(value)), rank);
}

static PyObject *concrete(struct graph_object *self, PyObject *handle) {
    lx_value *value;
    if (!read_handle(handle, &value))
        return NULL;
    union element element;
    lx_status status = lx_concrete(self->graph, value, &element);
    return status ? raise_and_recover(self, status) : wrap_element(&element, lx_value_type(value), LX_WEAK);
}

static PyObject *shares(struct graph_object *self, PyObject *arguments) {
    lx_value *first, *second;
    if (!PyArg_ParseTuple(arguments, "O&O&", read_handle, &first, read_handle, &second))
        return NULL;
    bool shared = lx_shares(self->graph, first, second);
    lx_status status = lx_graph_status(self->graph);
    return status ? raise_and_recover(self, status) : PyBool_FromLong(shared);
}

static PyObject *assignments(struct graph_object *Py_UNUSED(self), PyObject *handle) {
    lx_value *value;
    return read_handle(handle, &value) ? PyLong_FromLong(lx_value_assignments(value)) : NULL;
}

static PyObject *expect_errors(struct graph_object *self, PyObject *Py_UNUSED(nothing)) {
    lx_graph_expect_errors(self->graph);
    Py_RETURN_NONE;
}

static PyObject *locate(struct graph_object *self, PyObject *arguments) {
    const char *file, *text;
    int line;
    if (!PyArg_ParseTuple(arguments, "yiz", &file, &line, &text))
        return NULL;
    lx_locate(self->graph, file, line, text);
    Py_RETURN_NONE;
}

static PyObject *add_result(struct graph_object *self, PyObject *handle) {
    lx_value *value;
    if (!read_handle(handle, &value))
        return NULL;
    lx_return(self->graph, value);
    return built(self, value);
}

static PyObject *evaluate(struct graph_object *self, PyObject *handle) {
    lx_value *value;
    if (!read_handle(handle, &value))
        return NULL;
    lx_array result = {0};
    PyThreadState *thread = PyEval_SaveThread();
    lx_status status = lx_eval(context, self->graph, value, &result);
    PyEval_RestoreThread(thread);
    if (status)
        return raise_status(status);
    PyObject *viewed = result.flags & LX_VIEW ? PyList_GetItem(self->examples, result.base) : NULL;
    result.base = 0;
    return wrap_result(&result, &viewed);
}

struct graph_object *graph_allocate(void) {
    struct graph_object *self = (struct graph_object *)PyType_GenericAlloc(graph_type, 0);
    if (self && !((self->examples = PyList_New(0)) && (self->elements = PyList_New(0))))
        Py_CLEAR(self);
    return self;
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    const char *name;
    struct graph_object *self = PyArg_ParseTuple(arguments, "s", &name) ? graph_allocate() : NULL;
    if (self && !(self->graph = lx_graph_create(context, name))) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    return (PyObject *)self;
}

static void destroy(struct graph_object *self) {
    if (self->graph)
        lx_graph_destroy(self->graph);
    Py_XDECREF(self->examples);
    Py_XDECREF(self->elements);
    free_instance(self);
}

bool add_graph(PyObject *module) {
    static PyMethodDef methods[] = {
        {"parameter", (PyCFunction)parameter, METH_VARARGS, NULL},
        {"constant", (PyCFunction)constant, METH_O, NULL},
        {"group", (PyCFunction)group, METH_VARARGS, NULL},
        {"call", (PyCFunction)call, METH_VARARGS, NULL},
        {"inspect", (PyCFunction)inspect, METH_O, NULL},
        {"concrete", (PyCFunction)concrete, METH_O, NULL},
        {"shares", (PyCFunction)shares, METH_VARARGS, NULL},
        {"assignments", (PyCFunction)assignments, METH_O, NULL},
        {"expect_errors", (PyCFunction)expect_errors, METH_NOARGS, NULL},
        {"locate", (PyCFunction)locate, METH_VARARGS, NULL},
        {"add_result", (PyCFunction)add_result, METH_O, NULL},
        {"evaluate", (PyCFunction)evaluate, METH_O, NULL},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"lazix._core.Graph", sizeof(struct graph_object), 0, Py_TPFLAGS_DEFAULT, slots};
    return (graph_type = add_type(module, &spec));
}
