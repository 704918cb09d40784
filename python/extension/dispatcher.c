#include "dispatcher.h"

#include "plan.h"

#include <stddef.h>
#include <structmember.h>

/* Calls without a tuple joined the stable ABI in Python 3.12, just as they were in 3.11. */
#define HAS_VECTORCALL (1UL << 11)
#define VECTORCALL_COUNT(count_and_flag) ((Py_ssize_t)((count_and_flag) & PY_SSIZE_T_MAX))

struct dispatcher {
    PyObject head;
    PyObject *(*vectorcall)(struct dispatcher *self, PyObject *const *vector, size_t count, PyObject *names);
    PyObject *plans; /* a list */
};

/* Moves a plan halfway to the front, so that the ones in use are tried first and dropped last. */
static void promote(PyObject *plans, Py_ssize_t position, PyObject *plan) {
    if (position >= Py_SIZE(plans) || PyList_GetItem(plans, position) != plan)
        return; /* another thread has changed the list */
    PyList_SetItem(plans, position, Py_NewRef(PyList_GetItem(plans, position / 2)));
    PyList_SetItem(plans, position / 2, Py_NewRef(plan));
}

RARE static PyObject *call_slowly(struct dispatcher *self, const struct arguments *arguments) {
    PyObject *tuple = PyTuple_New(arguments->count);
    for (Py_ssize_t i = 0; tuple && i < arguments->count; i++)
        PyTuple_SetItem(tuple, i, Py_NewRef(argument_at(arguments, i)));
    return PyObject_CallMethod(&self->head, "_call_slowly", "NN", tuple,
                               arguments->keywords ? Py_NewRef(arguments->keywords) : PyDict_New());
}

static inline PyObject *dispatch(struct dispatcher *self, const struct arguments *arguments) {
    for (Py_ssize_t position = 0; position < Py_SIZE(self->plans); position++) {
        PyObject *plan = PyList_GetItem(self->plans, position);
        if (!Py_IS_TYPE(plan, plan_type))
            return PyErr_Format(PyExc_TypeError, "%R is not a plan", plan);
        Py_INCREF(plan);
        PyObject *returned = plan_run(plan, arguments);
        if (returned && position)
            promote(self->plans, position, plan);
        Py_DECREF(plan);
        if (returned || PyErr_Occurred())
            return returned;
    }
    return call_slowly(self, arguments);
}

static PyObject *call(struct dispatcher *self, PyObject *tuple, PyObject *keywords) {
    struct arguments arguments = arguments_in_tuple(tuple, keywords);
    return dispatch(self, &arguments);
}

RARE static PyObject *keywords_of(PyObject *names, PyObject *const *values) {
    PyObject *keywords = PyDict_New();
    for (Py_ssize_t i = 0; keywords && i < Py_SIZE(names); i++)
        if (PyDict_SetItem(keywords, PyTuple_GetItem(names, i), values[i]) < 0)
            Py_CLEAR(keywords);
    return keywords;
}

static PyObject *vectorcall(struct dispatcher *self, PyObject *const *vector, size_t count, PyObject *names) {
    struct arguments arguments = {VECTORCALL_COUNT(count), vector, NULL, NULL};
    if (names && Py_SIZE(names) && !(arguments.keywords = keywords_of(names, vector + arguments.count)))
        return NULL;
    PyObject *returned = dispatch(self, &arguments);
    Py_XDECREF(arguments.keywords);
    return returned;
}

/* In Python 3.11, a class that is written in Python cannot take vector calls. This makes a subclass that does. */
static PyObject *with_vectorcall(PyObject *type, PyObject *Py_UNUSED(nothing)) {
    static PyMemberDef members[] = {
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(struct dispatcher, vectorcall), READONLY, NULL}, {0}};
    static PyType_Slot slots[] = {{Py_tp_call, call}, {Py_tp_members, members}, {0}};
    static PyType_Spec spec = {"lazix.function", 0, 0, HAS_VECTORCALL, slots};
    return PyType_FromSpecWithBases(&spec, type);
}

static PyObject *create(PyTypeObject *type, PyObject *Py_UNUSED(arguments), PyObject *Py_UNUSED(keywords)) {
    struct dispatcher *self = (struct dispatcher *)PyType_GenericAlloc(type, 0);
    if (self)
        self->vectorcall = vectorcall;
    if (self && !(self->plans = PyList_New(0)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *plans(struct dispatcher *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(self->plans);
}

static int traverse(struct dispatcher *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(&self->head));
    Py_VISIT(self->plans);
    return 0;
}

static void destroy(struct dispatcher *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->plans);
    free_instance(self);
}

bool add_dispatcher(PyObject *module) {
    static PyMethodDef methods[] = {{"_with_vectorcall", with_vectorcall, METH_CLASS | METH_NOARGS, NULL}, {0}};
    static PyGetSetDef attributes[] = {{.name = "_plans", .get = (getter)plans}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_new, create},
        {Py_tp_dealloc, destroy},
        {Py_tp_traverse, traverse},
        {Py_tp_call, call},
        {Py_tp_getset, attributes},
        {Py_tp_methods, methods},
        {0},
    };
    static PyType_Spec spec = {"lazix._core.Dispatcher", sizeof(struct dispatcher), 0,
                               Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE, slots};
    return add_type(module, &spec);
}
