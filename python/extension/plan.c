#include "plan.h"

#include "device.h"
#include "graph.h"
#include "template.h"

#include <string.h>

/* Calls with up to this many parameters and results together allocate nothing here. */
enum { STACK_ARRAYS = 24 };
/* A call that involves this many elements may run for long enough that other threads should have the GIL. */
enum { LARGE_ELEMENTS = 1 << 14 };

struct plan {
    PyObject head;
    lx_function *function;
    int parameter_count, result_count;
    bool expects_long_call; /* it has not run yet, so it will compile; or its last results were large */
    struct pattern pattern;
    struct template template;
    PyObject *descriptions; /* owns what the pattern and the template borrow */
    PyObject *library;      /* owns the function, or NULL if the plan does */
};

PyTypeObject *plan_type;

/* The parameters of one call, followed by its results. */
struct frame {
    struct binding binding;
    int count;
    PyObject *objects[STACK_ARRAYS];
    union element elements[STACK_ARRAYS];
    lx_array arrays[STACK_ARRAYS];
};

/* Binds a call's parameters. False if the plan does not serve it, or with an exception. Close the frame either way. */
static inline bool open_frame(struct frame *frame, const struct plan *plan, const struct arguments *arguments) {
    struct binding *binding = &frame->binding;
    *binding = (struct binding){arguments->keywords, frame->objects, frame->arrays, frame->elements};
    frame->count = plan->parameter_count + plan->result_count;
    if (frame->count > STACK_ARRAYS) {
        binding->arrays = PyMem_Malloc(frame->count * (sizeof(lx_array) + sizeof(union element) + sizeof(PyObject *)));
        if (!binding->arrays) {
            frame->count = 0;
            return PyErr_NoMemory();
        }
        binding->elements = (union element *)(binding->arrays + frame->count);
        binding->objects = (PyObject **)(binding->elements + frame->count);
    }
    for (int i = 0; i < frame->count; i++)
        binding->objects[i] = NULL;
    return pattern_match(&plan->pattern, arguments, binding);
}

static inline void close_frame(struct frame *frame) {
    for (int i = 0; i < frame->count; i++)
        Py_XDECREF(frame->binding.objects[i]);
    if (frame->count > STACK_ARRAYS)
        PyMem_Free(frame->binding.arrays);
}

/* A Python int counts as that many elements, since it may be a size. */
static inline bool any_large(const lx_array *arrays, int count) {
    for (const lx_array *array = arrays; array < arrays + count; array++) {
        int64_t elements = array->flags & LX_WEAK && array->type == LX_I64 ? *(const int64_t *)array->data : 1;
        for (int axis = 0; axis < array->rank; axis++)
            elements *= array->shape[axis];
        if (elements >= LARGE_ELEMENTS)
            return true;
    }
    return false;
}

static inline PyObject *run_bound(struct plan *plan, const struct binding *binding) {
    lx_array *results = binding->arrays + plan->parameter_count;
    for (int i = 0; i < plan->result_count; i++)
        results[i].capacity = 0;
    for (int i = 0; i < plan->parameter_count; i++)
        if (binding->arrays[i].device != LX_CPU)
            return run_on_device(plan->function, binding->objects, binding->arrays, NULL)
                       ? template_fill(&plan->template, binding->objects)
                       : NULL;
    bool is_long = plan->expects_long_call || any_large(binding->arrays, plan->parameter_count);
    PyThreadState *thread = is_long ? PyEval_SaveThread() : NULL;
    lx_status status = lx_run(context, plan->function, binding->arrays, results, NULL);
    if (thread)
        PyEval_RestoreThread(thread);
    if (status)
        return status == LX_MISMATCH && !plan->library ? NULL : raise_status(status);
    plan->expects_long_call = any_large(results, plan->result_count);
    bool wrapped = true;
    for (int i = 0; i < plan->result_count; i++) {
        if (wrapped)
            wrapped = (binding->objects[plan->parameter_count + i] = wrap_result(&results[i], binding->objects));
        else
            lx_release(results[i].owner);
    }
    return wrapped ? template_fill(&plan->template, binding->objects) : NULL;
}

PyObject *plan_run(PyObject *plan, const struct arguments *arguments) {
    struct frame frame;
    bool bound = open_frame(&frame, (struct plan *)plan, arguments);
    PyObject *returned = bound ? run_bound((struct plan *)plan, &frame.binding) : NULL;
    close_frame(&frame);
    return returned;
}

/* For a call that the plan was made for, which it must therefore serve. */
static PyObject *or_raise(PyObject *returned) {
    if (!returned && !PyErr_Occurred())
        PyErr_SetString(PyExc_RuntimeError, "an argument or a captured value changed while lazix traced the function");
    return returned;
}

static PyObject *call(PyObject *plan, PyObject *arguments, PyObject *keywords) {
    struct arguments given = arguments_in_tuple(arguments, keywords);
    return or_raise(plan_run(plan, &given));
}

/* Runs with a workspace, or given None, measures one. NotImplemented if the plan does not serve the call. */
static PyObject *defer(struct plan *plan, PyObject *options) {
    PyObject *workspace, *arguments, *keywords, *returned = NULL;
    if (!PyArg_ParseTuple(options, "OO!O!", &workspace, &PyTuple_Type, &arguments, &PyDict_Type, &keywords))
        return NULL;
    struct frame frame;
    struct arguments given = arguments_in_tuple(arguments, keywords);
    if (open_frame(&frame, plan, &given)) {
        const struct binding *binding = &frame.binding;
        for (int i = plan->parameter_count; i < frame.count; i++)
            binding->arrays[i].capacity = 0;
        if (workspace == Py_None)
            returned = measure_workspace(plan->function, binding->arrays);
        else if (run_on_device(plan->function, binding->objects, binding->arrays, workspace))
            returned = template_fill(&plan->template, binding->objects);
    }
    close_frame(&frame);
    return returned || PyErr_Occurred() ? returned : Py_NewRef(Py_NotImplemented);
}

PyObject *dump_stage(lx_function *function, const lx_array *arguments, const char *stage, bool after_each) {
    char *text;
    lx_status status = lx_dump(context, function, arguments, stage, after_each, &text);
    if (status)
        return raise_status(status);
    PyObject *string = PyUnicode_DecodeUTF8(text, strlen(text), "replace");
    lx_free_text(text);
    return string;
}

static PyObject *dump(struct plan *plan, PyObject *options) {
    const char *stage;
    int after_each;
    PyObject *arguments = NULL, *keywords = NULL;
    if (!PyArg_ParseTuple(options, "sp|O!O!", &stage, &after_each, &PyTuple_Type, &arguments, &PyDict_Type, &keywords))
        return NULL;
    if (!arguments)
        return dump_stage(plan->function, NULL, stage, after_each);
    struct frame frame;
    struct arguments given = arguments_in_tuple(arguments, keywords);
    bool bound = open_frame(&frame, plan, &given);
    PyObject *text = bound ? dump_stage(plan->function, frame.binding.arrays, stage, after_each) : NULL;
    close_frame(&frame);
    return or_raise(text);
}

static PyObject *writes(struct plan *plan, PyObject *arguments) {
    int parameter;
    if (!PyArg_ParseTuple(arguments, "i", &parameter))
        return NULL;
    return PyBool_FromLong(parameter >= 0 && parameter < plan->parameter_count && lx_writes(plan->function, parameter));
}

static PyObject *write_library(struct plan *plan, PyObject *arguments) {
    const char *comment;
    lx_library_options options = {.comments = &comment};
    if (!PyArg_ParseTuple(arguments, "yszzzi", &options.directory, &options.stem, &comment, &options.architecture,
                          &options.cpu, &options.device))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    lx_status status = lx_write_library(context, 1, &plan->function, &options);
    PyEval_RestoreThread(thread);
    return status ? raise_status(status) : Py_NewRef(Py_None);
}

static PyObject *export_model(struct plan *plan, PyObject *Py_UNUSED(nothing)) {
    char *bytes;
    size_t length;
    lx_status status = lx_export(context, plan->function, &bytes, &length);
    if (status)
        return raise_status(status);
    PyObject *model = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)length);
    lx_free_text(bytes);
    return model;
}

static PyObject *versions(struct plan *plan, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(lx_versions(plan->function));
}

/* Asks `describe_results` for the template, since the caller may not know how many results there are. */
static bool read_descriptions(struct plan *plan, PyObject *pattern, PyObject *describe_results) {
    PyObject *continues = PyTuple_New(plan->result_count);
    for (int i = 0; continues && i < plan->result_count; i++)
        PyTuple_SetItem(continues, i, PyBool_FromLong(lx_result_continues(plan->function, i)));
    PyObject *template = PyObject_CallFunction(describe_results, "iN", plan->parameter_count, continues);
    if (!template || !(plan->descriptions = Py_BuildValue("ON", pattern, template)))
        return false;
    return pattern_read(&plan->pattern, pattern, plan->parameter_count) &&
           template_read(&plan->template, template, plan->parameter_count + plan->result_count);
}

PyObject *plan_create(lx_function *function, PyObject *library, PyObject *pattern, PyObject *describe_results) {
    struct plan *plan = (struct plan *)PyType_GenericAlloc(plan_type, 0);
    if (!plan) {
        lx_function_destroy(function);
        return NULL;
    }
    plan->function = function;
    plan->library = Py_XNewRef(library);
    plan->parameter_count = lx_parameter_count(function);
    plan->result_count = lx_result_count(function);
    plan->expects_long_call = true;
    if (!read_descriptions(plan, pattern, describe_results))
        Py_CLEAR(plan);
    return (PyObject *)plan;
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    struct graph_object *graph;
    PyObject *pattern, *describe_results;
    if (!PyArg_ParseTuple(arguments, "O!OO", graph_type, &graph, &pattern, &describe_results))
        return NULL;
    lx_function *function;
    lx_status status = lx_compile(context, graph->graph, &function);
    return status ? raise_status(status) : plan_create(function, NULL, pattern, describe_results);
}

static int traverse(struct plan *plan, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(&plan->head));
    Py_VISIT(plan->descriptions);
    return 0;
}

static void destroy(struct plan *plan) {
    PyObject_GC_UnTrack(plan);
    lx_function_destroy(plan->function);
    pattern_free(&plan->pattern);
    template_free(&plan->template);
    Py_XDECREF(plan->descriptions);
    Py_XDECREF(plan->library);
    free_instance(plan);
}

bool add_plan(PyObject *module) {
    static PyMethodDef methods[] = {
        {"dump", (PyCFunction)dump, METH_VARARGS, NULL},
        {"defer", (PyCFunction)defer, METH_VARARGS, NULL},
        {"writes", (PyCFunction)writes, METH_VARARGS, NULL},
        {"export", (PyCFunction)export_model, METH_NOARGS, NULL},
        {"write_library", (PyCFunction)write_library, METH_VARARGS, NULL},
        {0},
    };
    static PyGetSetDef attributes[] = {{.name = "versions", .get = (getter)versions}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_new, create},
        {Py_tp_dealloc, destroy},
        {Py_tp_traverse, traverse},
        {Py_tp_call, call},
        {Py_tp_methods, methods},
        {Py_tp_getset, attributes},
        {0},
    };
    static PyType_Spec spec = {"lazix._core.Plan", sizeof(struct plan), 0, Py_TPFLAGS_HAVE_GC, slots};
    return (plan_type = add_type(module, &spec));
}
