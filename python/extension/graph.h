/* An lx_graph. Python holds its values as handles, which are their addresses, and keeps the graph while it does. */
#ifndef LAZIX_PYTHON_GRAPH_H
#define LAZIX_PYTHON_GRAPH_H

#include "module.h"

struct graph_object {
    PyObject head;
    lx_graph *graph;
    PyObject *examples; /* a list, with an object for each parameter */
    PyObject *elements; /* a list of the bytes that the examples' descriptions point into */
};

extern PyTypeObject *graph_type;

/* With no lx_graph yet. */
struct graph_object *graph_allocate(void);
/* Describes the next parameter's example, whose memory the graph then keeps. */
bool graph_keep_example(struct graph_object *self, PyObject *object, lx_array *example);

bool add_graph(PyObject *module);

#endif
