#include "dispatcher.h"

#include "plan.h"

struct dispatcher {
    PyObject head;
    PyObject *plans; /* a list */
};

/* Moves a plan halfway to the front, so that the ones in use are tried first and dropped last. */
static void promote(PyObject *plans, Py_ssize_t position, PyObject *plan) {
    if (position >= Py_SIZE(plans) || PyList_GetItem(plans, position) != plan)
        return; /* another thread has changed the list */
    PyList_SetItem(plans, position, Py_NewRef(PyList_GetItem(plans, position / 2)));
    PyList_SetItem(plans, position / 2, Py_NewRef(plan));
}

static PyObject *call(struct dispatcher *self, PyObject *arguments, PyObject *keywords) {
    for (Py_ssize_t position = 0; position < Py_SIZE(self->plans); position++) {
        PyObject *plan = PyList_GetItem(self->plans, position);
        if (!Py_IS_TYPE(plan, plan_type))
            return PyErr_Format(PyExc_TypeError, "%R is not a plan", plan);
        Py_INCREF(plan);
        PyObject *returned = plan_run(plan, arguments, keywords);
        if (returned && position)
            promote(self->plans, position, plan);
        Py_DECREF(plan);
        if (returned || PyErr_Occurred())
            return returned;
    }
    return PyObject_CallMethod(&self->head, "_call_slowly", "ON", arguments,
                               keywords ? Py_NewRef(keywords) : PyDict_New());
}

static PyObject *create(PyTypeObject *type, PyObject *Py_UNUSED(arguments), PyObject *Py_UNUSED(keywords)) {
    struct dispatcher *self = (struct dispatcher *)PyType_GenericAlloc(type, 0);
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
    static PyGetSetDef attributes[] = {{.name = "_plans", .get = (getter)plans}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_new, create}, {Py_tp_dealloc, destroy},   {Py_tp_traverse, traverse},
        {Py_tp_call, call},  {Py_tp_getset, attributes}, {0},
    };
    static PyType_Spec spec = {"lazix._core.Dispatcher", sizeof(struct dispatcher), 0,
                               Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE, slots};
    return add_type(module, &spec);
}
