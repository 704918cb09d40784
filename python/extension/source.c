#include "source.h"

#include "graph.h"

struct source {
    PyObject head;
    lx_module *module;
};

static PyObject *function(struct source *self, PyObject *arguments) {
    int number;
    return PyArg_ParseTuple(arguments, "i", &number) ? string_or_none(lx_module_function(self->module, number)) : NULL;
}

static PyObject *parameter(struct source *self, PyObject *arguments) {
    int number, position;
    if (!PyArg_ParseTuple(arguments, "ii", &number, &position))
        return NULL;
    return string_or_none(lx_module_parameter(self->module, number, position));
}

static PyObject *comment(struct source *self, PyObject *arguments) {
    int number;
    return PyArg_ParseTuple(arguments, "i", &number) ? string_or_none(lx_module_comment(self->module, number)) : NULL;
}

enum { MOST_PARTS = 3 };

/* Each object is a tuple of an argument's parts, or None for the default. Free the examples with PyMem_Free. */
static lx_array *read_examples(struct graph_object *graph, PyObject *objects) {
    lx_array *examples = PyMem_Calloc(Py_SIZE(objects) * MOST_PARTS, sizeof *examples), *next = examples;
    if (!examples)
        return (lx_array *)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < Py_SIZE(objects); i++) {
        PyObject *object = PyTuple_GetItem(objects, i), *parts[MOST_PARTS + 1] = {0};
        bool read =
            object == Py_None || PyArg_UnpackTuple(object, "example", 1, MOST_PARTS, parts, parts + 1, parts + 2);
        if (object == Py_None)
            next++->rank = LX_OMITTED;
        for (int part = 0; read && parts[part]; part++) {
            read = graph_keep_example(graph, parts[part], next);
            next++->flags |= parts[part + 1] ? LX_RAGGED : 0;
        }
        if (!read) {
            PyMem_Free(examples);
            return NULL;
        }
    }
    return examples;
}

static PyObject *build(struct source *self, PyObject *arguments) {
    int number;
    PyObject *objects = NULL;
    if (!PyArg_ParseTuple(arguments, "i|O!", &number, &PyTuple_Type, &objects))
        return NULL;
    struct graph_object *graph = graph_allocate();
    lx_array *examples = graph && objects ? read_examples(graph, objects) : NULL;
    lx_graph *made = NULL;
    lx_status status = graph && !PyErr_Occurred() ? lx_module_graph(self->module, number, examples, &made) : LX_OK;
    PyMem_Free(examples);
    if (status)
        raise_status(status);
    if (!graph || PyErr_Occurred()) {
        Py_XDECREF((PyObject *)graph);
        return NULL;
    }
    graph->graph = made;
    return (PyObject *)graph;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    const char *text, *file;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(arguments, "y#y", &text, &length, &file))
        return NULL;
    lx_module *module;
    lx_status status = lx_parse(context, text, length, file, &module);
    if (status)
        return raise_status(status);
    struct source *self = (struct source *)PyType_GenericAlloc(type, 0);
    if (self)
        self->module = module;
    else
        lx_module_destroy(module);
    return (PyObject *)self;
}

static void destroy(struct source *self) {
    lx_module_destroy(self->module);
    free_instance(self);
}

bool add_source(PyObject *module) {
    static PyMethodDef methods[] = {
        {"function", (PyCFunction)function, METH_VARARGS, NULL},
        {"parameter", (PyCFunction)parameter, METH_VARARGS, NULL},
        {"comment", (PyCFunction)comment, METH_VARARGS, NULL},
        {"build", (PyCFunction)build, METH_VARARGS, NULL},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"lazix._core.Source", sizeof(struct source), 0, Py_TPFLAGS_DEFAULT, slots};
    return add_type(module, &spec);
}
