/* Goes through the host program, and picks a schedule for each launch. */
#include "passes/schedule/gpu/gpu.h"

#include <stddef.h>

static void adapt_block(struct gpu *gpu, struct block *into, struct block block);

/* Has a kernel compute an i64 for the host, which waits for it. */
static struct expr *fetch(struct gpu *gpu, struct expr *name, struct expr *value) {
    const char *purpose = gpu->purpose;
    struct expr *one = expr_int(gpu->pool, 1);
    gpu->purpose = "tells the host a number";
    struct team team = team_start(gpu, one, 1, one);
    team_add(&team, (struct statement){STATEMENT_REPLY, .value = expr_cast(value, LX_I64)});
    *team_launch(&team) = (struct statement){STATEMENT_LET, name, .kernel = team.kernel};
    gpu->purpose = purpose;
    return name;
}

static bool must_fetch(const struct gpu *gpu, struct expr *value) {
    return !gpu->speculation->plan->deferred && reads_device(gpu, value);
}

static struct expr *on_host(struct gpu *gpu, struct expr *value) {
    if (!value || !must_fetch(gpu, value))
        return value;
    return expr_cast(fetch(gpu, expr_carried(gpu->pool, LX_I64), value), value->type);
}

static struct expr *drop_check(struct rewriter *rewriter, struct expr *expr) {
    if (!(expr->uses & USES_CHECK))
        return expr;
    if (expr->op != OP_CHECKED)
        return NULL;
    return expr_checked(expr_rewrite(rewriter, expr->operands[0]), expr->operands[1], false);
}

static struct nest without_checks(struct pool *pool, struct nest nest) {
    nest.checks.count = 0;
    return nest_with(pool, &nest, exprs_transform(pool, nest_exprs(pool, &nest), drop_check, NULL));
}

static struct nest only_checks(struct pool *pool, const struct nest *nest) {
    struct nest checks = empty_nest(pool);
    for (int i = 0; i < nest->checks.count; i++)
        PUSH(pool->arena, checks.checks, nest->checks.items[i]);
    struct exprs all = nest_exprs(pool, &checks);
    for (int i = 0; i < nest->loops.count; i++) {
        struct loop loop = nest->loops.items[i];
        loop.ordered = false;
        if (exprs_contain(all, loop.variable) || (loop.companion && exprs_contain(all, loop.companion)))
            PUSH(pool->arena, checks.loops, loop);
    }
    return checks;
}

static struct expr *is_out_of_range(struct expr *check) {
    if (check->op != OP_CHECKED)
        return expr_bool(check->pool, false);
    struct expr *index = check->operands[0], *size = check->operands[1];
    if (index->type == LX_U64)
        return expr_less_equal(expr_cast(size, LX_U64), index);
    return expr_or(expr_less(index, expr_scale(size, -1)), expr_less_equal(size, index));
}

/* Each bad index offers its distance from the end, and the largest is that of the first. */
static void find_first_fault(struct gpu *gpu, const struct statement *launch) {
    struct pool *pool = gpu->pool;
    struct nest nest = remove_walks(gpu, launch->kernel->nest, true);
    struct exprs variables = loop_variables(pool, &nest, false);
    struct expr *points = count_points(pool, variables), *zero = expr_int(pool, 0);
    struct buffer *first = zeroed_scratch(gpu, LX_I64, expr_int(pool, 1), "the place of the first bad index");
    struct team team = team_start(gpu, points, 1, points);
    team = team_if(
        team, substitute_in(is_out_of_range(nest.checks.items[0]), variables, point_at(&team, variables, team.number)));
    update_item(&team, OP_MAX, item_store(first, zero, expr_subtract(points, team.number)));
    struct block *outer = gpu->block;
    if (gpu->speculation->plan->deferred) {
        team_launch(&team);
        branch(gpu, outer, expr_less(zero, item(first, zero)));
    } else {
        team_add(&team, (struct statement){STATEMENT_REPLY, .value = expr_int(pool, 1)});
        gpu->block = &team_launch(&team)->body;
    }

    struct store found = nest.stores.items[0];
    struct expr *place = expr_subtract(points, item(first, zero));
    struct statement *failure = arena_copy(gpu->arena, launch->body.items[0], sizeof *failure);
    failure->values = exprs_replace(failure->values, expr_load(found.buffer, found.offset),
                                    substitute_in(found.value, variables, point_at(NULL, variables, place)));
    adapt_block(gpu, gpu->block, (struct block){1, &failure});
    gpu->block = outer;
}

static void launch_guarded(struct gpu *gpu, const struct statement *launch, struct nest nest) {
    struct statement *adapted = launch_points(gpu, nest);
    bool on_failure = gpu->on_failure;
    adapted->value = launch->value;
    gpu->on_failure = true;
    adapt_block(gpu, &adapted->body, launch->body);
    gpu->on_failure = on_failure;
}

static void adapt_launch(struct gpu *gpu, const struct statement *launch) {
    struct nest nest = launch->kernel->nest;
    bool ordered = loop_variables(gpu->pool, &nest, true).count;
    if (nest.exact)
        return find_first_fault(gpu, launch);
    if (!ordered && !find_long_fold(gpu, &nest))
        return launch_guarded(gpu, launch, nest);
    if (launch->body.count)
        launch_guarded(gpu, launch, only_checks(gpu->pool, &nest));
    struct block *outer = gpu->block;
    gpu->purpose = launch->kernel->purpose;
    if (branch(gpu, outer, launch->value)) {
        nest = remove_walks(gpu, without_checks(gpu->pool, nest), true);
        struct expr *fold = ordered ? NULL : find_long_fold(gpu, &nest);
        if (fold)
            launch_long_fold(gpu, nest, fold);
        else if (ordered)
            (nest.pinned ? launch_scan : launch_scatter)(gpu, nest);
        else
            launch_points(gpu, nest);
    }
    gpu->block = outer;
}

static void adapt_other(struct gpu *gpu, const struct statement *statement) {
    struct statement model = *statement;
    bool holds_bad_index =
        model.buffer && model.buffer->kind == BUFFER_ALLOCATED && !model.buffer->reason && !model.buffer->results;
    if (holds_bad_index)
        return;
    model.value = on_host(gpu, model.value);
    model.values = exprs_slice(gpu->pool, model.values, 0, model.values.count);
    for (int i = 0; i < model.values.count; i++)
        model.values.items[i] = on_host(gpu, model.values.items[i]);
    model.body = (struct block){0};
    bool on_failure = gpu->on_failure;
    gpu->on_failure |=
        statement->body.count && statement->body.items[statement->body.count - 1]->kind == STATEMENT_FAIL;
    adapt_block(gpu, &host_add(gpu, model)->body, statement->body);
    gpu->on_failure = on_failure;
}

static void adapt_statement(struct gpu *gpu, const struct statement *statement) {
    int kept = gpu->scratch.count;
    struct block *outer = gpu->block;
    if (statement->kind == STATEMENT_LAUNCH) {
        gpu->purpose = statement->kernel->purpose;
        adapt_launch(gpu, statement);
    } else if (statement->kind == STATEMENT_SORT) {
        gpu->purpose = statement->buffer->reason;
        if (branch(gpu, outer, expr_less(expr_int(gpu->pool, 0), exprs_product(gpu->pool, statement->buffer->shape))))
            launch_sort(gpu, statement);
    } else if (statement->kind == STATEMENT_LET && must_fetch(gpu, statement->value)) {
        fetch(gpu, statement->name, statement->value);
    } else {
        adapt_other(gpu, statement);
    }
    release_scratch(gpu, kept);
    gpu->block = outer;
}

/* The report of a bad index is in each place that can fail, and its kernels are built once. */
static void adapt_block(struct gpu *gpu, struct block *into, struct block block) {
    struct block *outer = gpu->block;
    for (int i = 0; i < block.count; i++) {
        struct block **adapted = (struct block **)table_at(&gpu->adapted, block.items[i]);
        if (!*adapted) {
            gpu->block = *adapted = NEW(gpu->arena, struct block, 1);
            adapt_statement(gpu, block.items[i]);
        }
        for (int k = 0; k < (*adapted)->count; k++)
            PUSH(gpu->arena, *into, (*adapted)->items[k]);
    }
    gpu->block = outer;
}

/* A GPU faults on an element that is not aligned, so only the version for any arguments takes those. */
static void assume_aligned_elements(struct gpu *gpu) {
    for (int number = 0; number < gpu->program->graph->parameters.count; number++) {
        const struct buffer *buffer = gpu->program->buffers.items[number];
        int size = alignment_of_type(buffer->type);
        struct expr *bits = expr_symbol(gpu->pool, (struct symbol){SYMBOL_FIELD, number, offsetof(lx_array, data), 1});
        for (int axis = 0; axis < buffer->strides.count; axis++)
            bits = expr_or(bits, modulo(buffer->strides.items[axis], size));
        if (!is_host_number(gpu->program, number))
            PUSH(gpu->arena, gpu->speculation->guards, is_zero(modulo(bits, size)));
    }
}

void schedule_for_gpu(struct speculation *speculation, struct program *program) {
    struct gpu gpu = {speculation,
                      program,
                      program->pool,
                      program->pool->arena,
                      .adapted = {.arena = program->pool->arena},
                      .bounds = {.arena = program->pool->arena}};
    struct block lowered = program->body;
    program->device = LX_CUDA;
    program->unaligned = speculation->plan->kind == VERSION_OVERLAPPING;
    if (!program->unaligned)
        assume_aligned_elements(&gpu);
    program->body = (struct block){0};
    adapt_block(&gpu, &program->body, lowered);
    if (speculation->plan->deferred)
        defer_waits(&gpu);
}
