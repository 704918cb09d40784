#include "library.h"

#include "plan.h"

struct library_object {
    PyObject head;
    lx_library *library;
};

static PyObject *function(struct library_object *self, PyObject *arguments) {
    int number;
    if (!PyArg_ParseTuple(arguments, "i", &number))
        return NULL;
    lx_function *found = lx_library_function(self->library, number);
    return string_or_none(found ? lx_function_name(found) : NULL);
}

static PyObject *parameter(struct library_object *self, PyObject *arguments) {
    int number, position;
    if (!PyArg_ParseTuple(arguments, "ii", &number, &position))
        return NULL;
    lx_function *found = lx_library_function(self->library, number);
    return string_or_none(found ? lx_parameter_name(found, position) : NULL);
}

static PyObject *takes_float(struct library_object *self, PyObject *arguments) {
    int number, position;
    if (!PyArg_ParseTuple(arguments, "ii", &number, &position))
        return NULL;
    return PyBool_FromLong(lx_library_number_type(self->library, number, position) == LX_F64);
}

static PyObject *plan(struct library_object *self, PyObject *arguments) {
    int number;
    PyObject *pattern, *describe_results;
    if (!PyArg_ParseTuple(arguments, "iOO", &number, &pattern, &describe_results))
        return NULL;
    lx_function *found = lx_library_function(self->library, number);
    if (!found)
        return PyErr_Format(PyExc_ValueError, "the library has no function %d", number);
    return plan_create(found, &self->head, pattern, describe_results);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    struct library_object *self = (struct library_object *)PyType_GenericAlloc(type, 0);
    lx_status status = self ? lx_library_open(context, path, &self->library) : LX_OK;
    if (status) {
        raise_status(status);
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static void destroy(struct library_object *self) {
    lx_library_close(self->library);
    free_instance(self);
}

bool add_library(PyObject *module) {
    static PyMethodDef methods[] = {
        {"function", (PyCFunction)function, METH_VARARGS, NULL},
        {"parameter", (PyCFunction)parameter, METH_VARARGS, NULL},
        {"takes_float", (PyCFunction)takes_float, METH_VARARGS, NULL},
        {"plan", (PyCFunction)plan, METH_VARARGS, NULL},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"lazix._core.Library", sizeof(struct library_object), 0, Py_TPFLAGS_DEFAULT, slots};
    return add_type(module, &spec);
}
