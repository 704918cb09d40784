/* The order of lowering: specialise the graph, take its nodes in order, then schedule the kernels. */
#include "passes/claims/check_claims.h"
#include "passes/lower/lowering.h"
#include "passes/schedule/schedule.h"
#include "passes/specialize.h"

static void define_symbol(struct lowering *lowering, struct node *node) {
    struct draft draft = draft_create(lowering);
    draft.conditional = 1; /* the host makes no index checks */
    struct expr *value = element(&draft, node, node->shape);
    define_node(lowering, node, value);
}

static void lower_stored(struct lowering *lowering, struct node *node) {
    struct state *state = state_of(lowering, node);
    if (node->kind == NODE_INDEX_PUT)
        lower_put(lowering, node);
    else if (node->kind == NODE_REDUCE && !is_unrolled(node))
        state->buffer = lower_reduce(lowering, node);
    else if (node->kind == NODE_SEGMENT_REDUCE)
        state->buffer = lower_segment_reduce(lowering, node);
    else if (node->kind == NODE_SCAN)
        state->buffer = lower_scan(lowering, node);
    else if (node->kind == NODE_SEGMENT_SCAN)
        state->buffer = lower_segment_scan(lowering, node);
    else if (node->kind == NODE_SORT)
        state->buffer = lower_sort(lowering, node);
    else
        snapshot(lowering, node, state->stored);
}

static void lower_reload(struct lowering *lowering, struct node *reload) {
    const struct node *first = reload;
    while (first->kind != NODE_PARAMETER && state_of(lowering, first)->parameter < 0)
        first = first->operands[0];
    int parameter = first->kind == NODE_PARAMETER ? first->number : state_of(lowering, first)->parameter;
    state_of(lowering, reload)->parameter = parameter;
    state_of(lowering, reload)->buffer = lowering->program->buffers.items[parameter];
    lowering->versions[parameter] = reload;
}

static void lower_node(struct lowering *lowering, struct node *node) {
    struct state *state = state_of(lowering, node);
    lowering->node = node;
    switch (node->kind) {
    case NODE_RELOAD: lower_reload(lowering, node); break;
    case NODE_GUARD: PUSH(lowering->arena, lowering->speculation->guards, node->expr); break;
    case NODE_CHECK: lower_check(lowering, node); break;
    case NODE_CHECK_INDEX: lower_index_check(lowering, node); break;
    case NODE_RESULT: lower_result(lowering, node); break;
    default:
        if (state->stored)
            lower_stored(lowering, node);
    }
    if (state->symbol && node->kind != NODE_COUNT)
        define_symbol(lowering, node);
    else if (state->eager)
        count_mask(lowering, node->operands[0]);
}

static void bind_parameters(struct lowering *lowering, const struct exprs *strides) {
    lowering->versions = NEW(lowering->arena, struct node *, lowering->graph->parameters.count);
    for (int number = 0; number < lowering->graph->parameters.count; number++) {
        struct node *parameter = lowering->versions[number] = lowering->graph->parameters.items[number];
        struct buffer *buffer = add_buffer(lowering, BUFFER_ARGUMENT, parameter->type, parameter->shape);
        buffer->strides = strides[number];
        state_of(lowering, parameter)->buffer = buffer;
    }
}

static void append(struct arena *arena, struct block *block, struct block more) {
    for (int i = 0; i < more.count; i++)
        PUSH(arena, *block, more.items[i]);
}

/* Numbers and schedules the kernels that a block launches. */
static void schedule_launches(struct lowering *lowering, struct block block) {
    for (int i = 0; i < block.count; i++) {
        struct kernel *kernel = block.items[i]->kernel;
        if (kernel && kernel->id < 0) {
            kernel->id = lowering->program->kernels.count;
            PUSH(lowering->arena, lowering->program->kernels, kernel);
            schedule_for_cpu(lowering->speculation, kernel);
        }
        schedule_launches(lowering, block.items[i]->body);
    }
}

struct program *lower(struct graph *optimized, const struct plan *plan) {
    struct exprs *strides;
    pool_fix_examples(optimized->pool, plan->examples);
    struct graph *graph = specialize(optimized, plan, &strides);
    if (graph->from_text) {
        graph = graph_succeed(graph, check_claims(graph, plan));
        trace_graph(plan, "check-claims", graph);
    }
    struct arena *arena = graph->arena;
    struct program *program = NEW(arena, struct program, 1);
    *program = (struct program){graph, graph->pool, .body = {0}};
    struct speculation *speculation = speculation_create(plan, graph);
    speculation->program = program;
    struct lowering lowering = {speculation,
                                graph,
                                graph->pool,
                                arena,
                                program,
                                &program->body,
                                .states = NEW(arena, struct state, graph->nodes.count),
                                .reached = {.arena = arena},
                                .groups = {.arena = arena},
                                .seen = {.arena = arena}};
    plan_fusion(&lowering);
    bind_parameters(&lowering, strides);
    for (int id = 0; id < graph->nodes.count; id++)
        lower_node(&lowering, graph->nodes.items[id]);
    run_pending_checks(&lowering);
    append(arena, &program->body, lowering.gives);
    if (plan->device == LX_CPU && !plan->skip_passes)
        join_siblings(program);
    release_buffers(&lowering);
    if (plan->device == LX_CUDA)
        schedule_for_gpu(speculation, program);
    else
        schedule_launches(&lowering, program->body);
    struct block work = program->body;
    program->body = check_arguments(&lowering, optimized);
    append(arena, &program->body, work);
    if (plan->trace) {
        text_print(plan->trace, "# after lower\n");
        program_print(program, plan->trace);
    }
    pool_fix_examples(optimized->pool, NULL);
    return program;
}
