/* The module lazix._core. */
#define DEFINES_NUMPY_API
#include "module.h"

#include "arrays.h"
#include "cli/command.h"
#include "device.h"
#include "dispatcher.h"
#include "graph.h"
#include "library.h"
#include "pattern.h"
#include "plan.h"
#include "source.h"
#include "template.h"
#include "torch.h"

lx_context *context;

static PyObject *axis_error, *unsupported_error;

static PyObject *exception_for(lx_status status) {
    switch (status) {
    case LX_INDEX_ERROR: return PyExc_IndexError;
    case LX_MISMATCH:
    case LX_VALUE_ERROR: return PyExc_ValueError;
    case LX_TYPE_ERROR: return PyExc_TypeError;
    case LX_OVERFLOW_ERROR: return PyExc_OverflowError;
    case LX_ZERO_DIVISION_ERROR: return PyExc_ZeroDivisionError;
    case LX_AXIS_ERROR: return axis_error;
    case LX_SYNTAX_ERROR: return PyExc_SyntaxError;
    case LX_UNSUPPORTED: return unsupported_error;
    case LX_MEMORY_ERROR: return PyExc_MemoryError;
    case LX_IO_ERROR: return PyExc_OSError;
    default: return PyExc_RuntimeError;
    }
}

PyObject *raise_status(lx_status status) {
    return PyErr_Format(exception_for(status), "%s", lx_message(context));
}

PyObject *string_or_none(const char *text) {
    return text ? PyUnicode_FromString(text) : Py_NewRef(Py_None);
}

PyTypeObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    if (type && PyModule_AddType(module, type) < 0)
        Py_CLEAR(type);
    return type;
}

void free_instance(void *instance) {
    PyTypeObject *type = Py_TYPE((PyObject *)instance);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(instance);
    Py_DECREF((PyObject *)type);
}

static PyObject *word_kind(PyObject *Py_UNUSED(module), PyObject *name) {
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    return text ? PyLong_FromLong(lx_word(text)) : NULL;
}

static PyObject *word_at(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int row;
    const char *name, *signature;
    if (!PyArg_ParseTuple(arguments, "i", &row))
        return NULL;
    return lx_word_at(row, &name, &signature) ? Py_BuildValue("ss", name, signature) : Py_NewRef(Py_None);
}

static PyObject *set_option(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *option, *value;
    if (!PyArg_ParseTuple(arguments, "ss", &option, &value))
        return NULL;
    lx_status status = lx_context_set(context, option, value);
    return status ? raise_status(status) : Py_NewRef(Py_None);
}

static PyObject *kernel_launches(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return PyLong_FromUnsignedLongLong(lx_kernel_launches());
}

static PyObject *run_command(PyObject *Py_UNUSED(module), PyObject *words) {
    Py_ssize_t count = PyTuple_Size(words);
    if (count < 0)
        return NULL;
    char **argv = PyMem_Calloc(count + 1, sizeof *argv);
    if (!argv)
        return PyErr_NoMemory();
    Py_ssize_t read = 0;
    while (read < count && (argv[read] = PyBytes_AsString(PyTuple_GetItem(words, read))))
        read++;
    PyObject *status = read == count ? PyLong_FromLong(command_main(count, argv)) : NULL;
    PyMem_Free(argv);
    return status;
}

static bool add_exceptions(PyObject *module) {
    PyObject *exceptions = PyImport_ImportModule("numpy.exceptions");
    axis_error = exceptions ? PyObject_GetAttrString(exceptions, "AxisError") : NULL;
    Py_XDECREF(exceptions);
    PyObject *bases = axis_error ? PyTuple_Pack(2, PyExc_NotImplementedError, PyExc_TypeError) : NULL;
    if (!bases)
        return false;
    unsupported_error =
        PyErr_NewExceptionWithDoc("lazix.UnsupportedError", "Valid Python that lazix cannot compile.", bases, NULL);
    Py_DECREF(bases);
    return !PyModule_AddObjectRef(module, "UnsupportedError", unsupported_error);
}

static bool add_constants(PyObject *module) {
    return !PyModule_AddStringConstant(module, "version", lx_version()) && !PyModule_AddIntMacro(module, LX_CPU) &&
           !PyModule_AddIntMacro(module, LX_CUDA) && !PyModule_AddIntMacro(module, LX_WORD_FUNCTION) &&
           !PyModule_AddIntMacro(module, LX_WORD_ATTRIBUTE) && !PyModule_AddIntMacro(module, LX_KIND_NUMBER) &&
           !PyModule_AddIntMacro(module, LX_KIND_SCALAR) && !PyModule_AddIntMacro(module, LX_KIND_ARRAY) &&
           !PyModule_AddIntMacro(module, LX_KIND_SLICE) && !PyModule_AddIntMacro(module, LX_KIND_TUPLE) &&
           !PyModule_AddIntMacro(module, LX_KIND_LIST) && !PyModule_AddIntMacro(module, LX_KIND_RAGGED);
}

static PyMethodDef functions[] = {
    {"word_kind", word_kind, METH_O, NULL},
    {"word_at", word_at, METH_VARARGS, NULL},
    {"set_option", set_option, METH_VARARGS, "Set an option for later compilations, such as 'cpu' or 'passes'."},
    {"kernel_launches", kernel_launches, METH_NOARGS, "How many lazix kernels this process has run."},
    {"run_command", run_command, METH_O, NULL},
    {"signature", array_signature, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "lazix._core", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void) {
    if (PyArray_ImportNumPyAPI() < 0)
        return NULL;
    if (!(context = lx_context_create()))
        return PyErr_NoMemory();
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_exceptions(module) && add_constants(module) && add_arrays(module) && add_graph(module) &&
                    add_source(module) && add_patterns(module) && add_templates(module) && add_plan(module) &&
                    add_library(module) && add_dispatcher(module) && add_torch(module) && add_device(module)))
        Py_CLEAR(module);
    return module;
}
