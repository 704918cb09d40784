/* Collects ONNX nodes and constants, sharing equal ones, and packs them as a model. Knows nothing of lazix's graphs. */
#ifndef LAZIX_EXPORT_WRITER_H
#define LAZIX_EXPORT_WRITER_H

#include "base/table.h"
#include "ir/type.h"

#include <onnx.pb-c.h>

enum sign { ANY_SIGN, NOT_NEGATIVE, POSITIVE };

struct tensor {
    const char *name;
    lx_type type;
    enum sign sign; /* what is known of every element */
};

struct tensors {
    int count;
    struct tensor *items;
};

struct body {
    LIST(Onnx__NodeProto *) nodes;
    LIST(Onnx__ValueInfoProto *) inputs, outputs;
    struct table shared;
};

struct writer {
    struct arena *arena;
    struct body *body; /* where new nodes go */
    LIST(Onnx__TensorProto *) constants;
    struct table shared_constants, names, producers;
    int opset, numbered;
};

/* One size of an input or output: a number, a name, or neither. */
struct declared_size {
    int64_t value; /* negative if it is not constant */
    const char *name;
};

#define TENSORS(...) ((struct tensors){COUNT(((struct tensor[]){__VA_ARGS__})), (struct tensor[]){__VA_ARGS__}})

struct writer writer_create(struct arena *arena);
void require_opset(struct writer *writer, int opset);
/* `wanted`, or something like it if that is taken. */
const char *unique_name(struct writer *writer, const char *wanted);

/* Adds a node, and returns its last output. `spelling` is the operator and then its attributes, which are integers,
 * lists of them or words: "Transpose perm=[1,0]", "ScatterElements reduction=add". */
struct tensor write_node(struct writer *writer, const char *spelling, lx_type type, struct tensors inputs, int outputs);
/* The node whose last output this is, or NULL. */
Onnx__NodeProto *producer_of(struct writer *writer, struct tensor tensor);
struct tensor write_constant(struct writer *writer, lx_type type, int rank, const int64_t *shape, const void *data);

/* A negative rank leaves the shape out. */
struct tensor write_input(struct writer *writer, const char *name, lx_type type, int rank,
                          const struct declared_size *sizes);
void write_output(struct writer *writer, const char *name, struct tensor value, int rank,
                  const struct declared_size *sizes);

/* Nodes go into a new body until end_body gives that to the node that `owner` adds. Returns the body to go back to. */
struct body *begin_body(struct writer *writer);
struct tensor end_body(struct writer *writer, struct body *outer, const char *owner, lx_type type,
                       struct tensors inputs, int outputs);

/* Leaves out the nodes that have no name and that no output needs. The bytes come from malloc. */
void *pack_model(struct writer *writer, const char *name, size_t *length);

#endif
