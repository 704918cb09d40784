/* The public entry points that build a graph. Each is one step, and its failure sticks to the graph. */
#include "frontend/concrete.h"
#include "frontend/convert.h"
#include "frontend/parameters.h"
#include "frontend/ragged/signature.h"
#include "frontend/storage.h"
#include "frontend/vocabulary.h"

#include <stdlib.h>
#include <string.h>

struct request {
    lx_value *(*work)(lx_graph *builder, const struct request *request);
    int count;
    lx_value *const *values;
    const char *name, *annotation;
    const char *const *keywords;
    const lx_array *array;
    lx_kind kind;
    int64_t number;
    void *out;

    lx_graph *builder;
    lx_value *result;
};

static void take_step(void *closure) {
    struct request *request = closure;
    lx_graph *builder = request->builder;
    if (builder->sealed)
        fail(LX_UNSUPPORTED, "a graph that was read from a dump cannot be added to");
    if (request->count < 0 || (request->count && !request->values))
        fail(LX_VALUE_ERROR, "the list of values is missing, or its count is negative");
    begin_step(builder);
    for (int i = 0; i < request->count; i++)
        use_value(builder, request->values[i]);
    request->result = request->work(builder, request);
    if (request->result && request->result->step != builder->step && request->result->kind != LX_KIND_ARRAY) {
        request->result = arena_copy(&builder->arena, request->result, sizeof *request->result);
        request->result->step = builder->step;
    }
}

static lx_status try_request(lx_graph *builder, struct request *request) {
    request->builder = builder;
    lx_status status = attempt(take_step, request);
    if (status != LX_OK && builder->graph->file)
        report(status, "%s:%d: %s", builder->graph->file, builder->graph->line, thread_message());
    return status;
}

static void stick(lx_graph *builder, lx_status status) {
    builder->status = status;
    if (status != LX_OK)
        memcpy(builder->message, thread_message(), MESSAGE_SIZE);
}

static lx_value *build(lx_graph *builder, struct request request) {
    if (!builder || builder->status != LX_OK)
        return NULL;
    stick(builder, try_request(builder, &request));
    return builder->status == LX_OK ? request.result : NULL;
}

static void start_graph(void *closure) {
    const struct request *request = closure;
    lx_graph *builder = request->builder;
    builder->pool = pool_create(&builder->arena);
    builder->graph = graph_create(builder->pool, request->name ? request->name : "function");
    builder->words = builder->files = builder->size_names = builder->broadcasts = builder->expressions =
        (struct table){.arena = &builder->arena};
}

lx_graph *lx_graph_create(lx_context *context, const char *name) {
    lx_graph *builder = calloc(1, sizeof *builder);
    if (builder && attempt(start_graph, &(struct request){.name = name, .builder = builder}) == LX_OK) {
        builder->context = context;
        return builder;
    }
    lx_graph_destroy(builder);
    return NULL;
}

void lx_graph_destroy(lx_graph *graph) {
    if (graph)
        arena_free(&graph->arena);
    free(graph);
}

lx_status lx_graph_status(lx_graph *graph) {
    if (!graph)
        return report(LX_MEMORY_ERROR, "the graph was not created");
    return graph->status == LX_OK ? LX_OK : report(graph->status, "%s", graph->message);
}

void lx_graph_recover(lx_graph *graph) {
    if (graph)
        graph->status = LX_OK;
}

void lx_graph_expect_errors(lx_graph *graph) {
    if (graph)
        graph->expects_errors = true;
}

static const char *kept_text(lx_graph *builder, const char *text) {
    if (!text)
        return NULL;
    void **copy = table_slot(&builder->files, text, strlen(text));
    return *copy ? *copy : (*copy = arena_copy(&builder->arena, text, strlen(text) + 1));
}

static void locate(void *closure) {
    const struct request *request = closure;
    lx_graph *builder = request->builder;
    builder->graph->file = kept_text(builder, request->name);
    builder->graph->line = (int)request->number;
    builder->text = kept_text(builder, request->annotation);
}

void lx_locate(lx_graph *graph, const char *file, int line, const char *text) {
    if (graph && graph->status == LX_OK)
        stick(graph,
              attempt(locate, &(struct request){.name = file, .annotation = text, .number = line, .builder = graph}));
}

static lx_value *new_parameter(lx_graph *builder, const struct request *request) {
    lx_value *ragged = add_ragged_parameter(builder, request->name, request->annotation, request->array);
    return ragged ? ragged : add_parameter(builder, request->name, request->annotation, request->array);
}

lx_value *lx_parameter(lx_graph *graph, const char *name, const char *annotation) {
    return lx_parameter_like(graph, name, annotation, NULL);
}

lx_value *lx_parameter_like(lx_graph *graph, const char *name, const char *annotation, const lx_array *example) {
    return build(graph, (struct request){new_parameter, .name = name, .annotation = annotation, .array = example});
}

static lx_value *new_literal(lx_graph *builder, const struct request *request) {
    switch (request->kind) {
    case LX_KIND_NUMBER:
    case LX_KIND_ARRAY: return make_constant(builder, request->array);
    case LX_KIND_STRING:
        if (!request->name)
            fail(LX_VALUE_ERROR, "a string cannot be NULL");
        return make_string(builder, request->name);
    case LX_KIND_DTYPE:
        if (request->number < 0 || request->number >= LX_TYPE_COUNT)
            fail(LX_TYPE_ERROR, "%d is not an lx_type", (int)request->number);
        return make_dtype(builder, (lx_type)request->number);
    case LX_KIND_NONE:
    case LX_KIND_ELLIPSIS: return make_value(builder, request->kind);
    default: return make_sequence(builder, request->kind, request->count, request->values);
    }
}

lx_value *lx_none(lx_graph *graph) {
    return build(graph, (struct request){new_literal, .kind = LX_KIND_NONE});
}

lx_value *lx_ellipsis(lx_graph *graph) {
    return build(graph, (struct request){new_literal, .kind = LX_KIND_ELLIPSIS});
}

lx_value *lx_constant(lx_graph *graph, const lx_array *array) {
    return build(graph, (struct request){new_literal, .kind = LX_KIND_ARRAY, .array = array});
}

lx_value *lx_bool(lx_graph *graph, bool value) {
    return lx_constant(graph, &(lx_array){.data = &value, .type = LX_BOOL, .flags = LX_WEAK});
}

lx_value *lx_int(lx_graph *graph, int64_t value) {
    return lx_constant(graph, &(lx_array){.data = &value, .type = LX_I64, .flags = LX_WEAK});
}

lx_value *lx_float(lx_graph *graph, double value) {
    return lx_constant(graph, &(lx_array){.data = &value, .type = LX_F64, .flags = LX_WEAK});
}

lx_value *lx_string(lx_graph *graph, const char *text) {
    return build(graph, (struct request){new_literal, .kind = LX_KIND_STRING, .name = text});
}

lx_value *lx_dtype(lx_graph *graph, lx_type type) {
    return build(graph, (struct request){new_literal, .kind = LX_KIND_DTYPE, .number = type});
}

lx_value *lx_slice(lx_graph *graph, lx_value *start, lx_value *stop, lx_value *step) {
    lx_value *parts[] = {start, stop, step};
    for (int i = 0; i < COUNT(parts); i++)
        parts[i] = parts[i] ? parts[i] : lx_none(graph);
    return build(graph, (struct request){new_literal, COUNT(parts), parts, .kind = LX_KIND_SLICE});
}

lx_value *lx_tuple(lx_graph *graph, int count, lx_value *const *items) {
    return build(graph, (struct request){new_literal, count, items, .kind = LX_KIND_TUPLE});
}

lx_value *lx_list(lx_graph *graph, int count, lx_value *const *items) {
    return build(graph, (struct request){new_literal, count, items, .kind = LX_KIND_LIST});
}

static lx_value *new_call(lx_graph *builder, const struct request *request) {
    return call_word(builder, request->name ? request->name : "NULL", request->count, request->values,
                     request->keywords);
}

lx_value *lx_call(lx_graph *graph, const char *name, int count, lx_value *const *arguments,
                  const char *const *keywords) {
    return build(graph, (struct request){new_call, count, arguments, name, .keywords = keywords});
}

lx_value *lx_index(lx_graph *graph, lx_value *array, lx_value *index) {
    return lx_call(graph, "operator.getitem", VALUES(array, index), NULL);
}

void lx_assign(lx_graph *graph, lx_value *array, lx_value *index, lx_value *value) {
    lx_call(graph, "operator.setitem", VALUES(array, index, value), NULL);
}

lx_value *lx_view(lx_graph *graph, lx_value *array, lx_value *shape) {
    return lx_call(graph, "np.reshape", VALUES(array, shape, lx_bool(graph, false)), (const char *[]){0, 0, "copy"});
}

lx_value *lx_ragged(lx_graph *graph, lx_value *values, lx_value *offsets) {
    return lx_call(graph, "lazix.ragged", VALUES(values, offsets), NULL);
}

static lx_value *new_result(lx_graph *builder, const struct request *request) {
    lx_value *value = request->values[0];
    if (value->ragged) {
        add_ragged_result(value);
        return NULL;
    }
    if (!is_numeric(value))
        fail(LX_TYPE_ERROR, "a result must be an array or a number, not '%s'", python_type_name(value));
    contents(value);
    PUSH(&builder->arena, builder->results, value);
    return NULL;
}

void lx_return(lx_graph *graph, lx_value *value) {
    build(graph, (struct request){new_result, 1, .values = &value});
}

static lx_value *settle(lx_graph *builder, const struct request *request) {
    (void)builder;
    concrete_element(request->values[0], request->out);
    return NULL;
}

lx_status lx_concrete(lx_graph *graph, lx_value *value, void *out) {
    lx_status status = lx_graph_status(graph);
    return status != LX_OK ? status : try_request(graph, &(struct request){settle, 1, &value, .out = out});
}

static lx_value *find_sharing(lx_graph *builder, const struct request *request) {
    const lx_value *a = request->values[0], *b = request->values[1];
    if (a->kind != LX_KIND_ARRAY || b->kind != LX_KIND_ARRAY)
        return NULL;
    const struct storage *memory[] = {a->storage, b->storage};
    for (int i = 0; i < COUNT(memory); i++)
        while (memory[i]->parent && (builder->lacks_examples || !is_known_on_entry(memory[i]->when)
                                         ? !is_value(memory[i]->when, false)
                                         : expr_evaluate(memory[i]->when, builder->examples.items)))
            memory[i] = memory[i]->parent->storage;
    *(bool *)request->out = memory[0] == memory[1];
    return NULL;
}

bool lx_shares(lx_graph *graph, lx_value *first, lx_value *second) {
    bool shares = false;
    build(graph, (struct request){find_sharing, VALUES(first, second), .out = &shares});
    return shares;
}
