#include "pattern.h"

#include <string.h>

bool pattern_read(struct pattern *pattern, PyObject *description, int parameter_count) {
    PyObject *children;
    if (!PyArg_ParseTuple(description, "iOiOiO!", &pattern->fetch, &pattern->key, &pattern->test, &pattern->expected,
                          &pattern->parameter, &PyTuple_Type, &children))
        return false;
    if (pattern->test == TEST_PARAMETER) {
        if (pattern->parameter < 0 || pattern->parameter >= parameter_count)
            return PyErr_Format(PyExc_ValueError, "the graph has no parameter %d", pattern->parameter);
        if ((pattern->signature = PyLong_AsLong(pattern->expected)) < 0)
            return false;
    }
    if (!(pattern->children = PyMem_Calloc(PyTuple_Size(children), sizeof *pattern)))
        return PyErr_NoMemory();
    pattern->child_count = PyTuple_Size(children);
    for (int i = 0; i < pattern->child_count; i++)
        if (!pattern_read(&pattern->children[i], PyTuple_GetItem(children, i), parameter_count))
            return false;
    return true;
}

void pattern_free(struct pattern *pattern) {
    for (int i = 0; i < pattern->child_count; i++)
        pattern_free(&pattern->children[i]);
    PyMem_Free(pattern->children);
}

static bool equal(PyObject *object, PyObject *expected) {
    if (object == expected)
        return true;
    if (Py_TYPE(object) != Py_TYPE(expected))
        return false;
    lx_array array;
    union element found = {.real = {0}}, wanted = {.real = {0}};
    if (!PyLong_CheckExact(object) && describe(object, &array, &found) && describe(expected, &array, &wanted))
        return !memcmp((char *)&found, (char *)&wanted, lx_type_size(array.type));
    return PyObject_RichCompareBool(object, expected, Py_EQ) > 0;
}

static bool has_keys(PyObject *dict, PyObject *keys) {
    if (!PyDict_CheckExact(dict) || PyDict_Size(dict) != PyTuple_Size(keys))
        return false;
    PyObject *key;
    for (Py_ssize_t position = 0, i = 0; PyDict_Next(dict, &position, &key, NULL); i++)
        if (!equal(key, PyTuple_GetItem(keys, i)))
            return false;
    return true;
}

static int is_wanted(PyObject *object, void *wanted) {
    return object == wanted;
}

/* Asks the garbage collector's walk, since reading __code__ is audited and takes a third of a small call. */
static bool has_code(PyObject *function, PyObject *code) {
    traverseproc traverse = (traverseproc)PyType_GetSlot(Py_TYPE(function), Py_tp_traverse);
    return traverse && traverse(function, is_wanted, code);
}

static inline bool bind(const struct pattern *pattern, PyObject *object, struct binding *binding) {
    lx_array *array = &binding->arrays[pattern->parameter];
    if (!describe(object, array, &binding->elements[pattern->parameter]) || signature_of(array) != pattern->signature)
        return false;
    binding->objects[pattern->parameter] = Py_NewRef(object);
    return true;
}

static inline bool passes(const struct pattern *pattern, PyObject *object, struct binding *binding) {
    if (!object)
        return pattern->test == TEST_ABSENT && !PyErr_Occurred();
    if (pattern->test == TEST_PARAMETER)
        return bind(pattern, object, binding);
    switch (pattern->test) {
    case TEST_NOTHING: return true;
    case TEST_IDENTITY: return object == pattern->expected;
    case TEST_EQUALITY: return equal(object, pattern->expected);
    case TEST_TYPE: return (PyObject *)Py_TYPE(object) == pattern->expected;
    case TEST_LENGTH:
        return (PyObject *)Py_TYPE(object) == pattern->expected && Py_SIZE(object) == pattern->child_count;
    case TEST_CODE: return has_code(object, pattern->expected);
    case TEST_KEYS: return has_keys(object, pattern->expected);
    default: return false;
    }
}

RARE static PyObject *twins(PyObject *parameters, const struct binding *binding) {
    Py_ssize_t count = PyTuple_Size(parameters);
    PyObject *found = PyTuple_New(count);
    for (Py_ssize_t i = 0; found && i < count; i++) {
        PyObject *object = binding->objects[PyLong_AsLong(PyTuple_GetItem(parameters, i))];
        Py_ssize_t first = 0;
        while (binding->objects[PyLong_AsLong(PyTuple_GetItem(parameters, first))] != object)
            first++;
        PyTuple_SetItem(found, i, Py_NewRef(PyTuple_GetItem(parameters, first)));
    }
    return found;
}

/* A new reference, or NULL if the object is absent or there was an exception. */
static inline PyObject *fetch(const struct pattern *pattern, PyObject *parent, int position, struct binding *binding) {
    if (pattern->fetch == FETCH_ITEM && PyTuple_CheckExact(parent))
        return Py_XNewRef(PyTuple_GetItem(parent, position));
    switch (pattern->fetch) {
    case FETCH_KEY: return Py_NewRef(pattern->key);
    case FETCH_ITEM: return PySequence_GetItem(parent, position);
    case FETCH_ENTRY: return Py_XNewRef(PyDict_GetItemWithError(parent, pattern->key));
    case FETCH_CALL: return PyObject_CallFunctionObjArgs(pattern->key, parent, NULL);
    case FETCH_KEYWORDS: return Py_XNewRef(binding->keywords);
    case FETCH_TWINS: return twins(pattern->key, binding);
    default: break;
    }
    PyObject *attribute = PyObject_GetAttr(parent, pattern->key);
    /* An empty cell raises ValueError. */
    if (!attribute && (PyErr_ExceptionMatches(PyExc_AttributeError) || PyErr_ExceptionMatches(PyExc_ValueError)))
        PyErr_Clear();
    return attribute;
}

static bool matches(const struct pattern *pattern, PyObject *object, struct binding *binding);

static inline bool children_match(const struct pattern *pattern, int first, PyObject *parent, struct binding *binding) {
    for (int i = first; i < pattern->child_count; i++) {
        PyObject *object = fetch(&pattern->children[i], parent, i, binding);
        bool matched = matches(&pattern->children[i], object, binding);
        Py_XDECREF(object);
        if (!matched)
            return false;
    }
    return true;
}

static bool matches(const struct pattern *pattern, PyObject *object, struct binding *binding) {
    return passes(pattern, object, binding) && children_match(pattern, 0, object, binding);
}

RARE static bool rest_matches(const struct pattern *root, int first, struct binding *binding) {
    return children_match(root, first, NULL, binding);
}

bool pattern_match(const struct pattern *pattern, const struct arguments *arguments, struct binding *binding) {
    /* The root's children are the arguments, then the keywords, and then what the function captures. */
    if (arguments->count >= pattern->child_count || pattern->children[arguments->count].fetch != FETCH_KEYWORDS)
        return false;
    int next = 0;
    for (; next < arguments->count; next++) {
        const struct pattern *child = &pattern->children[next];
        PyObject *object = argument_at(arguments, next);
        if (!(child->test == TEST_PARAMETER ? bind(child, object, binding) : matches(child, object, binding)))
            return false;
    }
    next += !binding->keywords && pattern->children[next].test == TEST_ABSENT;
    return next == pattern->child_count || rest_matches(pattern, next, binding);
}

bool add_patterns(PyObject *module) {
    return !PyModule_AddIntMacro(module, FETCH_KEY) && !PyModule_AddIntMacro(module, FETCH_ITEM) &&
           !PyModule_AddIntMacro(module, FETCH_ENTRY) && !PyModule_AddIntMacro(module, FETCH_ATTRIBUTE) &&
           !PyModule_AddIntMacro(module, FETCH_CALL) && !PyModule_AddIntMacro(module, FETCH_KEYWORDS) &&
           !PyModule_AddIntMacro(module, FETCH_TWINS) && !PyModule_AddIntMacro(module, TEST_NOTHING) &&
           !PyModule_AddIntMacro(module, TEST_ABSENT) && !PyModule_AddIntMacro(module, TEST_IDENTITY) &&
           !PyModule_AddIntMacro(module, TEST_EQUALITY) && !PyModule_AddIntMacro(module, TEST_TYPE) &&
           !PyModule_AddIntMacro(module, TEST_LENGTH) && !PyModule_AddIntMacro(module, TEST_KEYS) &&
           !PyModule_AddIntMacro(module, TEST_CODE) && !PyModule_AddIntMacro(module, TEST_PARAMETER);
}
