/* What the operators' builders share. They speak NumPy, through the public builder, and fail() on its first error. */
#ifndef LAZIX_FRONTEND_ONNX_IMPORTER_H
#define LAZIX_FRONTEND_ONNX_IMPORTER_H

#include "frontend/onnx/model.h"
#include "ir/type.h"

struct importer {
    struct arena *arena;
    const struct onnx_model *model;
    lx_context *context;
    lx_graph *graph;
    bool has_examples;
    struct table tensors; /* by name */
    const Onnx__NodeProto *node;
    const struct onnx_operator *row; /* of that node */
};

struct onnx_operator {
    const char *name;
    int since; /* the oldest opset whose meaning the builder has */
    /* Returns the first output, and gives any others to set_output. */
    lx_value *(*build)(struct importer *importer);
    const char *function; /* for builders that serve several operators */
};

/* Each ends with a row that has no name. */
extern const struct onnx_operator onnx_layout_operators[], onnx_indexing_operators[], onnx_elementwise_operators[],
    onnx_reduction_operators[];

/* A module's `build`. */
void onnx_build(const lx_module *module, const struct module_function *function, const lx_array *examples,
                struct arena *scratch, lx_graph **graph);

/* NULL if there is none. */
const struct onnx_operator *onnx_operator(const char *name);

/* Sizes, axes or indices, as Python values. */
struct values {
    int count;
    lx_value **items;
};

/* The current node: node.c */

_Noreturn void reject_node(struct importer *importer, lx_status status, const char *format, ...) PRINTF_LIKE(3);
/* Where the tensor with this name is kept. */
lx_value **tensor_slot(struct importer *importer, const char *name);
lx_value *optional_input(struct importer *importer, int position);
lx_value *input(struct importer *importer, int position);
void set_output(struct importer *importer, int position, lx_value *value);
/* NULL if the node has none. */
const Onnx__AttributeProto *attribute(struct importer *importer, const char *name);
int64_t required_int(struct importer *importer, const char *name);
int64_t int_attribute(struct importer *importer, const char *name, int64_t otherwise);
lx_value *float_attribute(struct importer *importer, const char *name, double otherwise);
/* The position of a string attribute in a list that ends with NULL, and starts with the default. */
int choice_attribute(struct importer *importer, const char *name, const char *const *choices);
/* Integers that older opsets have as an attribute and newer ones as an input. `items` is NULL if there is neither. */
struct values integer_list(struct importer *importer, const char *name, int position);
/* Counts from the start an axis that may count from the end. */
int checked_axis(struct importer *importer, int64_t axis, int rank);
/* Writes the axes that a list names, which must differ. */
void checked_axes(struct importer *importer, struct values list, int rank, int *axes);

/* NumPy: numpy.c */

#define VALUES(...) ((struct values){COUNT(((lx_value *[]){__VA_ARGS__})), (lx_value *[]){__VA_ARGS__}})
/* These three need `importer` in scope. Words after the function's name are keywords for the last arguments, as in
 * NUMPY("np.sum axis keepdims", x, axis, keep). */
#define NUMPY(function, ...) numpy_call(importer, function, (lx_value *[]){__VA_ARGS__, NULL})
#define INT(number) built(importer, lx_int(importer->graph, number))
#define NONE built(importer, lx_none(importer->graph))

/* Returns what a builder gave, unless it failed. */
lx_value *built(struct importer *importer, lx_value *value);
lx_value *numpy_call(struct importer *importer, const char *function, lx_value *const *arguments);
struct values values_create(struct importer *importer, int count);
lx_value *tuple_of(struct importer *importer, struct values values);
lx_value *product_of(struct importer *importer, struct values sizes, int begin, int end);
lx_value *string_of(struct importer *importer, const char *text);
lx_value *cast_to(struct importer *importer, lx_value *array, lx_type type);
lx_value *reshaped(struct importer *importer, lx_value *array, struct values shape);
int rank_of(lx_value *array);
struct values shape_of(struct importer *importer, lx_value *array);
lx_value *slice_of(struct importer *importer, lx_value *start, lx_value *stop, lx_value *step);
/* array[:, :, index], with `axis` colons. */
lx_value *along(struct importer *importer, lx_value *array, int axis, lx_value *index);
/* arange(size) on one axis of an array whose other axes have size 1. */
lx_value *positions(struct importer *importer, lx_value *size, int axis, int rank);
/* The only element of a tensor, as a NumPy scalar. */
lx_value *scalar_of(struct importer *importer, lx_value *array);
/* The elements of a short tensor, as Python ints. */
struct values integers_of(struct importer *importer, lx_value *array);
/* The value of a Python int that decides structure. The graph is then only for arguments that give the same. */
int64_t settled(struct importer *importer, lx_value *number);
/* One of two Python ints. */
lx_value *either(struct importer *importer, lx_value *condition, lx_value *a, lx_value *b);
/* Fails, at run time if need be, unless the condition holds. */
void require(struct importer *importer, lx_value *condition, const char *message);

#endif
