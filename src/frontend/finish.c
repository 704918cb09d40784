/* From a builder, which stays usable, to a graph with its updates and results. */
#include "frontend/builder.h"
#include "frontend/storage.h"
#include "ir/rebuild.h"

static void require_healthy(lx_graph *builder) {
    lx_status status = lx_graph_status(builder);
    if (status != LX_OK)
        fail(status, "%s", thread_message());
}

static unsigned result_flags(const lx_value *value) {
    if (value->kind != LX_KIND_ARRAY)
        return value->kind == LX_KIND_NUMBER ? LX_WEAK : LX_SCALAR;
    return (value->frozen && is_value(value->frozen, true) ? LX_READ_ONLY : 0) | (value->continues ? LX_RAGGED : 0);
}

struct result {
    struct node *node;
    struct sharing sharing; /* if it has an owner */
};

/* A result is a view if its memory is an argument's, or is also another result's. */
static struct result *describe_results(lx_graph *builder, struct arena *arena) {
    lx_value *const *values = builder->results.items;
    struct result *results = NEW(arena, struct result, builder->results.count);
    struct table first_in_root = {.arena = arena};
    for (int i = 0; i < builder->results.count; i++) {
        results[i].node = contents(values[i]);
        if (values[i]->kind != LX_KIND_ARRAY || is_value(values[i]->storage->when_whole, false))
            continue;
        struct storage *root = values[i]->storage->root;
        void **slot = table_at(&first_in_root, root);
        struct result *first = *slot = *slot ? *slot : &results[i];
        results[i].sharing = (struct sharing){values[i]->storage->when_whole, .group = (int)(first - results),
                                              values[i]->layout.offset, values[i]->layout.strides};
        if (root->parameter >= 0)
            results[i].sharing.owner = builder->graph->parameters.items[root->parameter];
        else if (first != &results[i])
            results[i].sharing.owner = first->sharing.owner =
                root->node->kind == NODE_PARAMETER ? graph_identity(builder->graph, root->node) : root->node;
    }
    return results;
}

static struct expr *as_it_is(struct rewriter *rewriter, struct expr *expr) {
    (void)rewriter, (void)expr;
    return NULL;
}

struct graph *builder_finish(lx_graph *builder, struct pool *pool) {
    require_healthy(builder);
    begin_step(builder);
    struct result *results = describe_results(builder, pool->arena);
    struct graph *graph = graph_copy(builder->graph, pool);
    for (int i = 0; i < builder->parameters.count; i++)
        if (builder->parameters.items[i]->assignments)
            graph_update(graph, i, graph->nodes.items[builder->parameters.items[i]->node->id]);
    struct rewriter rewriter = {pool, as_it_is, NULL, {.arena = pool->arena}};
    for (int i = 0; i < builder->results.count; i++) {
        struct sharing *sharing = results[i].sharing.owner ? &results[i].sharing : NULL;
        if (sharing)
            *sharing = (struct sharing){expr_rewrite(&rewriter, sharing->when), graph->nodes.items[sharing->owner->id],
                                        sharing->group, expr_rewrite(&rewriter, sharing->offset),
                                        exprs_rewrite(&rewriter, sharing->strides)};
        graph_result(graph, graph->nodes.items[results[i].node->id], result_flags(builder->results.items[i]), sharing);
    }
    return graph;
}

/* By id, the checks that the current step and all that led to it have made. */
static bool *needed_checks(lx_graph *builder, struct arena *arena) {
    bool *needed = NEW(arena, bool, builder->graph->nodes.count);
    struct table seen = {.arena = arena};
    LIST(struct step *) steps = {0};
    PUSH(arena, steps, builder->step);
    for (int done = 0; done < steps.count; done++) {
        const struct step *step = steps.items[done];
        for (int i = 0; i < step->checks.count; i++)
            needed[step->checks.items[i]->id] = true;
        for (int i = 0; i < step->inputs.count; i++) {
            void **mark = table_at(&seen, step->inputs.items[i]);
            if (!*mark)
                PUSH(arena, steps, *mark = step->inputs.items[i]);
        }
    }
    return needed;
}

static struct node *keep_needed(struct rebuild *rebuild, const struct node *old, struct node model) {
    const bool *needed = rebuild->closure;
    return is_check(old) && !needed[old->id] ? NULL : graph_adopt(rebuild->to, model);
}

struct graph *builder_isolate(lx_graph *builder, lx_value *value, struct pool *pool) {
    require_healthy(builder);
    begin_step(builder);
    use_value(builder, value);
    if (!is_numeric(value))
        fail(LX_TYPE_ERROR, "only an array or a number can be computed, not '%s'", python_type_name(value));
    int id = contents(value)->id;
    struct graph *graph = graph_copy(builder->graph, pool);
    graph_result(graph, graph->nodes.items[id], result_flags(value) & ~LX_READ_ONLY, NULL);
    graph = graph_rebuild(&(struct rebuild){graph, keep_needed, .closure = needed_checks(builder, pool->arena)});
    return graph_rebuild(&(struct rebuild){.from = graph});
}

const lx_array *builder_examples(const lx_graph *builder) {
    return builder->lacks_examples ? NULL : builder->examples.items;
}

struct wrapping {
    lx_graph *builder;
    const struct graph *finished;
};

static void wrap(void *closure) {
    const struct wrapping *job = closure;
    job->builder->graph = graph_copy(job->finished, job->builder->pool);
    job->builder->sealed = true;
    job->builder->lacks_examples = true;
}

lx_graph *builder_wrap(lx_context *context, const struct graph *finished) {
    lx_graph *builder = lx_graph_create(context, NULL);
    if (builder && attempt(wrap, &(struct wrapping){builder, finished}) == LX_OK)
        return builder;
    lx_graph_destroy(builder);
    fail(LX_MEMORY_ERROR, "out of memory while compiling");
}
