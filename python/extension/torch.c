#include "torch.h"

#include "arrays.h"
#include "dlpack.h"
#include "graph.h"
#include "plan.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* Calls with up to this many parameters and results together allocate nothing here. */
enum { STACK_ARRAYS = 24 };

/* PyTorch's stable C interface. */
static struct {
    const DLPackExchangeAPI *exchange;
    PyTypeObject *tensor_type;
    int32_t (*parallel_for)(int64_t begin, int64_t end, int64_t grain, void (*work)(int64_t, int64_t, void *), void *);
    int32_t (*thread_count)(uint32_t *count);
} torch;

static PyObject *use_torch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *type;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O!y", &PyType_Type, &type, &path) || !(torch.exchange = exchange_of(type)))
        return NULL;
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library || !(torch.parallel_for = dlsym(library, "torch_parallel_for")) ||
        !(torch.thread_count = dlsym(library, "torch_get_num_threads")))
        return PyErr_Format(PyExc_ImportError, "lazix needs PyTorch 2.11 or later: %s", dlerror());
    torch.tensor_type = (PyTypeObject *)Py_NewRef(type);
    Py_RETURN_NONE;
}

struct tasks {
    void (*task)(void *closure, int64_t i);
    void *closure;
    int64_t count;
    atomic_int_fast64_t next;
};

/* PyTorch would give each thread a fixed share; taking tasks in turn evens out their costs. */
static void take_tasks(int64_t Py_UNUSED(begin), int64_t Py_UNUSED(end), void *closure) {
    struct tasks *tasks = closure;
    for (int64_t i; (i = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
        tasks->task(tasks->closure, i);
}

static void parallel_for(void *Py_UNUSED(user), int64_t count, void (*task)(void *, int64_t), void *closure) {
    struct tasks tasks = {task, closure, count, 0};
    if (torch.parallel_for(0, count, 1, take_tasks, &tasks))
        take_tasks(0, count, &tasks);
}

static bool is_tensor(PyObject *object) {
    return torch.tensor_type && PyObject_TypeCheck(object, torch.tensor_type);
}

static PyObject *tensor_parameter(PyObject *Py_UNUSED(module), PyObject *arguments) {
    struct graph_object *graph;
    const char *name, *annotation;
    PyObject *tensor;
    if (!PyArg_ParseTuple(arguments, "O!ssO", graph_type, &graph, &name, &annotation, &tensor))
        return NULL;
    if (!is_tensor(tensor))
        return PyErr_Format(PyExc_TypeError, "%R is not a tensor", tensor);
    lx_array example;
    DLDevice device;
    if (!describe_tensor(torch.exchange, tensor, &example, &device) || PyList_Append(graph->examples, tensor))
        return NULL;
    lx_value *value = lx_parameter_like(graph->graph, name, annotation, &example);
    return value ? PyLong_FromVoidPtr(value) : raise_status(lx_graph_status(graph->graph));
}

struct tensor_function {
    PyObject head;
    lx_function *function;
    int parameter_count, result_count;
    PyObject *orders; /* bytes, LX_MAX_RANK for each result: the tensor's axis that each of its axes is */
};

/* The parameters of one call, followed by its results. */
struct call {
    lx_array *arrays;
    union element *elements;
    DLDevice device;
    const char *stage; /* for a dump */
    int after_each;
};

static bool bind(const struct tensor_function *self, PyObject *arguments, struct call *call) {
    if (PyTuple_Size(arguments) != self->parameter_count) {
        PyErr_Format(PyExc_TypeError, "expected %d arguments", self->parameter_count);
        return false;
    }
    for (int i = 0; i < self->parameter_count; i++) {
        PyObject *object = PyTuple_GetItem(arguments, i);
        if (is_tensor(object) ? !describe_tensor(torch.exchange, object, &call->arrays[i], &call->device)
                              : !describe_or_raise(object, &call->arrays[i], &call->elements[i]))
            return false;
    }
    return true;
}

static const lx_array *reorder(lx_array *result, const char *order) {
    const lx_array stored = *result;
    for (int axis = 0; axis < result->rank; axis++) {
        result->shape[(uint8_t)order[axis]] = stored.shape[axis];
        result->strides[(uint8_t)order[axis]] = stored.strides[axis];
    }
    return result;
}

static PyObject *wrap_results(const struct tensor_function *self, lx_array *results, DLDevice device) {
    PyObject *tuple = PyTuple_New(self->result_count);
    const char *order = PyBytes_AsString(self->orders);
    for (int i = 0; i < self->result_count; i++, order += LX_MAX_RANK) {
        PyObject *tensor = tuple ? wrap_tensor(torch.exchange, reorder(&results[i], order), device) : NULL;
        if (!tuple)
            lx_release(results[i].owner);
        else if (!tensor || PyTuple_SetItem(tuple, i, tensor) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *run(const struct tensor_function *self, struct call *call) {
    uint32_t threads = 1;
    torch.thread_count(&threads);
    lx_host host = {.parallel_for = parallel_for, .threads = (int32_t)threads};
    if (call->device.device_type == kDLCUDA &&
        torch.exchange->current_work_stream(kDLCUDA, call->device.device_id, &host.stream))
        return NULL;
    lx_array *results = call->arrays + self->parameter_count;
    for (int i = 0; i < self->result_count; i++)
        results[i].capacity = 0;
    PyThreadState *thread = PyEval_SaveThread();
    lx_status status = lx_run(context, self->function, call->arrays, results, &host);
    PyEval_RestoreThread(thread);
    if (status)
        return status == LX_MISMATCH ? Py_NewRef(Py_None) : raise_status(status);
    return wrap_results(self, results, call->device);
}

static PyObject *print_stage(const struct tensor_function *self, struct call *call) {
    return dump_stage(self->function, call->arrays, call->stage, call->after_each);
}

static PyObject *with_arguments(const struct tensor_function *self, PyObject *arguments, struct call call,
                                PyObject *(*action)(const struct tensor_function *, struct call *)) {
    lx_array arrays[STACK_ARRAYS];
    union element elements[STACK_ARRAYS];
    call.arrays = arrays;
    call.elements = elements;
    call.device = (DLDevice){kDLCPU, 0};
    int count = self->parameter_count + self->result_count;
    if (count > STACK_ARRAYS) {
        if (!(call.arrays = PyMem_Malloc(count * (sizeof *arrays + sizeof *elements))))
            return PyErr_NoMemory();
        call.elements = (union element *)(call.arrays + count);
    }
    PyObject *outcome = bind(self, arguments, &call) ? action(self, &call) : NULL;
    if (count > STACK_ARRAYS)
        PyMem_Free(call.arrays);
    return outcome;
}

/* Returns a tuple of new tensors, or None if the graph was built for other arguments. */
static PyObject *call(struct tensor_function *self, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return with_arguments(self, arguments, (struct call){0}, run);
}

static PyObject *dump(struct tensor_function *self, PyObject *options) {
    struct call call = {0};
    PyObject *arguments;
    if (!PyArg_ParseTuple(options, "spO!", &call.stage, &call.after_each, &PyTuple_Type, &arguments))
        return NULL;
    return with_arguments(self, arguments, call, print_stage);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    struct graph_object *graph;
    PyObject *orders;
    if (!PyArg_ParseTuple(arguments, "O!S", graph_type, &graph, &orders))
        return NULL;
    if (!torch.tensor_type)
        return PyErr_Format(PyExc_RuntimeError, "lazix.torch has not been imported");
    struct tensor_function *self = (struct tensor_function *)PyType_GenericAlloc(type, 0);
    lx_status status = self ? lx_compile(context, graph->graph, &self->function) : LX_OK;
    if (!self || status) {
        Py_XDECREF((PyObject *)self);
        return status ? raise_status(status) : NULL;
    }
    self->parameter_count = lx_parameter_count(self->function);
    self->result_count = lx_result_count(self->function);
    self->orders = Py_NewRef(orders);
    return (PyObject *)self;
}

static void destroy(struct tensor_function *self) {
    if (self->function)
        lx_function_destroy(self->function);
    Py_XDECREF(self->orders);
    free_instance(self);
}

bool add_torch(PyObject *module) {
    static PyMethodDef functions[] = {
        {"use_torch", use_torch, METH_VARARGS, NULL},
        {"tensor_parameter", tensor_parameter, METH_VARARGS, NULL},
        {0},
    };
    static PyMethodDef methods[] = {{"dump", (PyCFunction)dump, METH_VARARGS, NULL}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_call, call}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"lazix._core.TensorFunction", sizeof(struct tensor_function), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    return !PyModule_AddFunctions(module, functions) && add_type(module, &spec);
}
