/* A pattern says which calls a plan serves, and where in such a call its parameters are.
 *
 * It is a tree, which Python describes as nested tuples (fetch, key, test, expected, parameter, children). Each node
 * fetches an object from its parent's and tests it. Arguments, globals and captured variables are all reached so. */
#ifndef LAZIX_PYTHON_PATTERN_H
#define LAZIX_PYTHON_PATTERN_H

#include "arrays.h"

enum fetch {
    FETCH_KEY,       /* the key itself */
    FETCH_ITEM,      /* the tuple's or list's item at the node's own position among its siblings */
    FETCH_ENTRY,     /* the dict's value for the key, which may be absent */
    FETCH_ATTRIBUTE, /* the attribute that the key names, which may be absent */
    FETCH_CALL,      /* what the key returns for the parent's object */
    FETCH_KEYWORDS,  /* the call's keyword arguments, which are absent if there are none */
    FETCH_TWINS,     /* for each parameter in the key, a tuple of numbers, the first of them that is the same object */
};

enum test {
    TEST_NOTHING,
    TEST_ABSENT,
    TEST_IDENTITY,
    TEST_EQUALITY,  /* the expected type and value, with floats compared by their bits */
    TEST_TYPE,      /* exactly the expected type */
    TEST_LENGTH,    /* exactly the expected tuple or list type, with an item for each child */
    TEST_KEYS,      /* a dict with the expected keys in order */
    TEST_CODE,      /* a function whose __code__ is the expected one */
    TEST_PARAMETER, /* an array or number of the expected signature */
};

/* Objects are borrowed from the description. */
struct pattern {
    enum fetch fetch;
    enum test test;
    int parameter, child_count;
    long signature;
    PyObject *key, *expected;
    struct pattern *children;
};

/* The arguments of a call, in either of Python's conventions. */
struct arguments {
    Py_ssize_t count;
    PyObject *const *vector; /* or NULL, if they are in the tuple */
    PyObject *tuple;
    PyObject *keywords; /* a dict that is not empty, or NULL */
};

static inline struct arguments arguments_in_tuple(PyObject *tuple, PyObject *keywords) {
    return (struct arguments){Py_SIZE(tuple), NULL, tuple, keywords && PyDict_Size(keywords) ? keywords : NULL};
}

static inline PyObject *argument_at(const struct arguments *arguments, Py_ssize_t position) {
    return arguments->vector ? arguments->vector[position] : PyTuple_GetItem(arguments->tuple, position);
}

/* The parameters of one call. `objects` starts as all NULL, and holds references. */
struct binding {
    PyObject *keywords;
    PyObject **objects;
    lx_array *arrays;
    union element *elements;
};

/* Fills in a zeroed pattern. Free it even if this fails. */
bool pattern_read(struct pattern *pattern, PyObject *description, int parameter_count);
void pattern_free(struct pattern *pattern);
/* Whether the root matches a call. If not, an exception may be set. */
bool pattern_match(const struct pattern *pattern, const struct arguments *arguments, struct binding *binding);

bool add_patterns(PyObject *module);

#endif
