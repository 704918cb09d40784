/* For callers who cannot wait: rewrites a scheduled program so that the host never learns anything from the GPU. A
 * number that it would have read stays in the workspace; it allocates and launches for the most that the number can be;
 * and what it would have tested, the kernels do. A failure is recorded, and every kernel after it does nothing. */
#include "passes/schedule/gpu/gpu.h"
#include "runtime/abi.h"

#include <string.h>

struct deferral {
    struct gpu *gpu;
    struct buffer *record;
    struct table numbers; /* from a symbol to its value, as kernels find it */
    struct rewriter on_device;
    struct nest lengths; /* stores the first size of each result */
};

static struct expr *read_number(struct rewriter *rewriter, struct expr *expr) {
    struct deferral *deferral = rewriter->closure;
    if (expr->op == OP_VARIABLE || !(expr->uses & USES_DATA))
        return expr;
    return expr->op == OP_SYMBOL ? *table_at(&deferral->numbers, expr) : NULL;
}

static bool is_unknown(struct deferral *deferral, struct expr *expr) {
    return expr && reads_device(deferral->gpu, expr_rewrite(&deferral->on_device, expr));
}

static _Noreturn void refuse(const char *where, const char *what) {
    fail(LX_UNSUPPORTED, "%s: with deferred errors, %s", where, what);
}

static struct expr *at_most(struct deferral *deferral, struct expr *size, const char *where) {
    struct expr *bound = is_unknown(deferral, size) ? upper_bound(deferral->gpu, size) : size;
    if (!bound)
        refuse(where, "a size must have a bound that the arguments' sizes decide, as that of a mask's selection has");
    return bound == size ? size : expr_max(bound, expr_int(size->pool, 0));
}

static struct expr *record_word(struct pool *pool, size_t offset) {
    return expr_int(pool, (int64_t)(offset / sizeof(int64_t)));
}

/* Launches a kernel, which does nothing unless `guard` holds and nothing has failed. */
static void launch_under(struct deferral *deferral, struct statement *launch, struct expr *guard) {
    struct pool *pool = deferral->gpu->pool;
    struct kernel *kernel = launch->kernel;
    if (is_unknown(deferral, launch->value)) {
        guard = and_then(guard, launch->value);
        launch->value = expr_bool(pool, true);
    }
    struct expr *sound = is_zero(item(deferral->record, record_word(pool, offsetof(struct record, status))));
    struct statement test = {STATEMENT_IF, .value = and_then(sound, guard), .body = kernel->body};
    kernel->body = (struct block){0};
    block_add(pool, &kernel->body, test);
    kernel->units = at_most(deferral, kernel->units, kernel->purpose);
    rewrite_kernel(&deferral->on_device, kernel);
}

static struct team start_alone(struct gpu *gpu, const char *purpose) {
    gpu->purpose = purpose;
    return team_start(gpu, expr_int(gpu->pool, 1), 1, expr_int(gpu->pool, 1));
}

static void keep_number(struct deferral *deferral, const struct statement *let, struct expr *guard) {
    struct gpu *gpu = deferral->gpu;
    struct expr *zero = expr_int(gpu->pool, 0);
    struct buffer *buffer = gpu_scratch(gpu, LX_I64, expr_int(gpu->pool, 1), "a number that stays on the GPU");
    struct team team = start_alone(gpu, "works out a number");
    store_item(&team, buffer, zero, let->value);
    launch_under(deferral, team_launch(&team), guard);
    struct expr *value = item(buffer, zero);
    *table_at(&deferral->numbers, let->name) =
        let->name->low < 0 ? value : expr_checked(value, expr_int(gpu->pool, MAX_ELEMENTS + 1), false);
}

/* The message's format goes into the record too, so that the record alone is enough to report it. */
static void record_failure(struct deferral *deferral, const struct statement *failure, struct expr *guard) {
    struct gpu *gpu = deferral->gpu;
    struct record *model = NEW(gpu->arena, struct record, 1);
    model->status = RECORD_MARK + failure->number;
    strncpy(model->format, failure->text, sizeof model->format - 1);
    struct expr *words = record_word(gpu->pool, offsetof(struct record, format) + strlen(model->format) + 8);
    struct buffer *constant = gpu_buffer(gpu, BUFFER_CONSTANT, LX_I64, words);
    constant->data = model;
    struct team team = start_alone(gpu, "records a failure");
    struct expr *at = fresh_variable(words), *values = record_word(gpu->pool, offsetof(struct record, values));
    struct team copy = team_loop(team, at, expr_int(gpu->pool, 0), words);
    store_item(&copy, deferral->record, at, item(constant, at));
    for (int i = 0; i < failure->values.count && i < COUNT(model->values); i++)
        store_item(&team, deferral->record, expr_offset(values, i), failure->values.items[i]);
    launch_under(deferral, team_launch(&team), guard);
}

static void give_bounded(struct deferral *deferral, struct statement give, struct expr *guard) {
    struct gpu *gpu = deferral->gpu;
    const char *where = arena_format(gpu->arena, "result %d", give.number);
    bool fixed = !guard && !is_unknown(deferral, give.value);
    for (int i = 1; i < give.values.count; i++)
        fixed &= !is_unknown(deferral, give.values.items[i]);
    struct expr *length = give.values.count ? give.values.items[0] : NULL;
    if (!fixed || (is_unknown(deferral, length) && give.buffer->result != give.number))
        refuse(where, "array contents may decide only the first size of a result, which must be a new array");
    add_item_store(&deferral->lengths, deferral->record,
                   expr_offset(record_word(gpu->pool, sizeof(struct record)), give.number),
                   length ? length : expr_int(gpu->pool, 1));
    if (is_unknown(deferral, length)) {
        give.values = exprs_slice(gpu->pool, give.values, 0, give.values.count);
        give.values.items[0] = at_most(deferral, length, where);
    }
    host_add(gpu, give);
}

static void defer_block(struct deferral *deferral, struct block block, struct expr *guard);

static void defer_other(struct deferral *deferral, struct statement model, struct expr *guard) {
    struct gpu *gpu = deferral->gpu;
    const char *where = model.buffer && model.buffer->reason ? model.buffer->reason : gpu->program->graph->name;
    if (model.kind == STATEMENT_CLEAR)
        model.value = at_most(deferral, model.value, where);
    for (int axis = 0; model.kind == STATEMENT_ALLOCATE && model.buffer && axis < model.buffer->shape.count; axis++)
        model.buffer->shape.items[axis] = at_most(deferral, model.buffer->shape.items[axis], where);
    if (is_unknown(deferral, model.end))
        refuse(where, "array contents cannot decide the size of the target of an update with repeated indices");
    struct block *outer = gpu->block, body = model.body;
    model.body = (struct block){0};
    gpu->block = &host_add(gpu, model)->body;
    defer_block(deferral, body, guard);
    gpu->block = outer;
}

static void defer_block(struct deferral *deferral, struct block block, struct expr *guard) {
    for (int i = 0; i < block.count; i++) {
        const struct statement *statement = block.items[i];
        if (statement->kind == STATEMENT_LAUNCH)
            launch_under(deferral, host_add(deferral->gpu, *statement), guard);
        else if (statement->kind == STATEMENT_IF && is_unknown(deferral, statement->value))
            defer_block(deferral, statement->body, and_then(guard, statement->value));
        else if (statement->kind == STATEMENT_LET && is_unknown(deferral, statement->value))
            keep_number(deferral, statement, guard);
        else if (statement->kind == STATEMENT_FAIL &&
                 (guard || is_unknown(deferral, exprs_product(deferral->gpu->pool, statement->values))))
            record_failure(deferral, statement, guard);
        else if (statement->kind == STATEMENT_GIVE)
            give_bounded(deferral, *statement, guard);
        else
            defer_other(deferral, *statement, guard);
    }
}

void defer_waits(struct gpu *gpu) {
    struct block scheduled = gpu->program->body;
    struct deferral deferral = {gpu, .numbers = {.arena = gpu->arena},
                                .on_device = {gpu->pool, read_number, &deferral, {0}}};
    gpu->program->body = (struct block){0};
    gpu->block = &gpu->program->body;
    /* What is allocated first lies at the start of the workspace. */
    struct expr *words = expr_offset(record_word(gpu->pool, sizeof(struct record)), gpu->program->graph->results.count);
    deferral.record = gpu_scratch(gpu, LX_I64, words, "the record of a failure, and the lengths of results");
    defer_block(&deferral, scheduled, NULL);
    if (!deferral.lengths.stores.count)
        return;
    struct team team = start_alone(gpu, "records the lengths of results");
    add_points(&team, &deferral.lengths, 1);
    launch_under(&deferral, team_launch(&team), NULL);
}
