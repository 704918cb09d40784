/* A template rebuilds what a function returned. Python describes it as nested tuples (part, payload, children). */
#ifndef LAZIX_PYTHON_TEMPLATE_H
#define LAZIX_PYTHON_TEMPLATE_H

#include "module.h"

enum part {
    PART_CONSTANT, /* the payload */
    PART_OBJECT,   /* the call's object with that number: its parameters come first, and then its results */
    PART_TUPLE,    /* the children */
    PART_CALL,     /* what the payload returns when the children are its arguments */
};

/* The payload is borrowed from the description. */
struct template {
    enum part part;
    int object, child_count;
    PyObject *payload;
    struct template *children;
};

/* Fills in a zeroed template. Free it even if this fails. */
bool template_read(struct template *template, PyObject *description, int object_count);
void template_free(struct template *template);
PyObject *template_fill(const struct template *template, PyObject *const *objects);

bool add_templates(PyObject *module);

#endif
