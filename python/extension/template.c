#include "template.h"

bool template_read(struct template *template, PyObject *description, int object_count) {
    PyObject *children;
    if (!PyArg_ParseTuple(description, "iOO!", &template->part, &template->payload, &PyTuple_Type, &children))
        return false;
    if (template->part == PART_OBJECT) {
        template->object = PyLong_AsLong(template->payload);
        if (template->object < 0 || template->object >= object_count)
            return PyErr_Format(PyExc_ValueError, "the graph has no parameter or result %d", template->object);
    }
    if (!(template->children = PyMem_Calloc(PyTuple_Size(children), sizeof *template)))
        return PyErr_NoMemory();
    template->child_count = PyTuple_Size(children);
    for (int i = 0; i < template->child_count; i++)
        if (!template_read(&template->children[i], PyTuple_GetItem(children, i), object_count))
            return false;
    return true;
}

void template_free(struct template *template) {
    for (int i = 0; i < template->child_count; i++)
        template_free(&template->children[i]);
    PyMem_Free(template->children);
}

PyObject *template_fill(const struct template *template, PyObject *const *objects) {
    if (template->part == PART_CONSTANT)
        return Py_NewRef(template->payload);
    if (template->part == PART_OBJECT)
        return Py_NewRef(objects[template->object]);
    PyObject *items = PyTuple_New(template->child_count);
    for (int i = 0; items && i < template->child_count; i++) {
        PyObject *item = template_fill(&template->children[i], objects);
        if (!item || PyTuple_SetItem(items, i, item) < 0)
            Py_CLEAR(items);
    }
    if (!items || template->part == PART_TUPLE)
        return items;
    PyObject *made = PyObject_CallObject(template->payload, items);
    Py_DECREF(items);
    return made;
}

bool add_templates(PyObject *module) {
    return !PyModule_AddIntMacro(module, PART_CONSTANT) && !PyModule_AddIntMacro(module, PART_OBJECT) &&
           !PyModule_AddIntMacro(module, PART_TUPLE) && !PyModule_AddIntMacro(module, PART_CALL);
}
