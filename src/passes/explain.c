/* The `explain` report: what a version of a function does at run time, and why. */
#include "ir/print.h"
#include "passes/speculate.h"

#include <inttypes.h>

static int count_loops(struct block block) {
    int most = 0;
    for (int i = 0; i < block.count; i++) {
        const struct statement *statement = block.items[i];
        int loops =
            count_loops(statement->body) + (statement->kind == STATEMENT_LOOP || statement->kind == STATEMENT_BITS);
        most = loops > most ? loops : most;
    }
    return most;
}

static int widest_lanes(struct block block) {
    int most = 1;
    for (int i = 0; i < block.count; i++) {
        int inner = widest_lanes(block.items[i]->body),
            lanes = inner > block.items[i]->lanes ? inner : block.items[i]->lanes;
        most = lanes > most ? lanes : most;
    }
    return most;
}

static bool find_fold(struct expr *part, void *folds) {
    if ((part->op == OP_REDUCE && part->value != ORDER_RUNNING) || part->op == OP_PACK)
        PUSH(part->pool->arena, *(struct exprs *)folds, part);
    return true;
}

static struct exprs folds_of(struct pool *pool, const struct nest *nest) {
    struct exprs folds = {0};
    exprs_visit(pool, nest_exprs(pool, nest), find_fold, &folds);
    return folds;
}

static double bytes_moved(const struct speculation *speculation, const struct nest *nest) {
    struct pool *pool = speculation->graph->pool;
    struct exprs accesses = exprs_loads(pool, nest_exprs(pool, nest)), folds = folds_of(pool, nest);
    double bytes = 0, points = 1;
    for (int i = 0; i < accesses.count; i++) {
        struct exprs movers = exprs_slice(pool, accesses, i, i + 1); /* it, and the bounds of reductions along it */
        for (int k = 0; k < folds.count; k++)
            if (expr_contains(accesses.items[i], folds.items[k]->operands[REDUCE_VARIABLE]))
                movers = exprs_join(pool, movers, (struct exprs){2, &folds.items[k]->operands[REDUCE_BEGIN]});
        double reads = types[accesses.items[i]->type].size;
        reads *= movers.count > 1 ? (double)estimate(speculation, nest->depth) : 1;
        for (int at = 0; at < nest->loops.count; at++) {
            const struct loop *loop = &nest->loops.items[at];
            if (exprs_contain(movers, loop->variable) || (loop->companion && exprs_contain(movers, loop->companion)))
                reads *= (double)estimate(speculation, extent_of(loop->variable));
        }
        bytes += reads;
    }
    for (int at = 0; at < nest->loops.count; at++)
        points *= (double)estimate(speculation, extent_of(nest->loops.items[at].variable));
    for (int i = 0; i < nest->stores.count; i++)
        bytes += points * types[nest->stores.items[i].value->type].size;
    return bytes;
}

static const char *plural(int count) {
    return count == 1 ? "" : "s";
}

static void explain_kernel(const struct speculation *speculation, const struct kernel *kernel, struct text *text) {
    static const char *const spreads[] = {[SPREAD_NONE] = "one thread",
                                          [SPREAD_UNITS] = "threads share the loops",
                                          [SPREAD_SHARES] = "threads share the target",
                                          [SPREAD_GRID] = "on the GPU"};
    int loops = count_loops(kernel->body) - (kernel->spread == SPREAD_UNITS), lanes = widest_lanes(kernel->body);
    struct exprs folds = folds_of(speculation->graph->pool, &kernel->nest);
    for (int i = 0; i < folds.count && kernel->spread != SPREAD_GRID && lanes == 1; i++)
        if (folds.items[i]->op == OP_PACK || folds.items[i]->value == ORDER_LANES)
            lanes = folds.items[i]->op == OP_PACK ? pack_lanes(folds.items[i]) : reduce_lanes(folds.items[i]->type);
    loops += folds.count > 0;
    text_print(text, "  %s: %d loop%s, %d lane%s, %s, about %.0f bytes moved\n", kernel->purpose, loops, plural(loops),
               lanes, plural(lanes), spreads[kernel->spread], bytes_moved(speculation, &kernel->nest));
}

static bool is_temporary(const struct buffer *buffer) {
    return buffer->kind == BUFFER_ALLOCATED && !buffer->results && !is_local(buffer) && buffer->reason;
}

static void explain_temporary(const struct speculation *speculation, struct printer *printer,
                              const struct buffer *buffer, struct text *text) {
    text_print(text, "  %s: %s[", buffer->reason, types[buffer->type].name);
    for (int axis = 0; axis < buffer->shape.count; axis++) {
        text_print(text, axis ? ", " : "");
        expr_print(printer, text, NULL, buffer->shape.items[axis]);
    }
    int64_t elements = estimate(speculation, exprs_product(speculation->graph->pool, buffer->shape));
    text_print(text, "], about %" PRId64 " bytes\n", elements * types[buffer->type].size);
}

void program_explain(const struct program *program, const lx_array *examples, struct text *text) {
    const struct plan plan = {.kind = VERSION_SPECIAL, .examples = examples};
    const struct speculation *speculation = speculation_create(&plan, program->graph);
    struct printer printer = printer_create(text->arena, program->graph, NULL);
    int kernels = 0, temporaries = 0, sorts = 0;
    for (int i = 0; i < program->kernels.count; i++)
        kernels += !program->kernels.items[i]->nest.exact;
    for (int i = 0; i < program->buffers.count; i++)
        temporaries += is_temporary(program->buffers.items[i]);
    for (int i = 0; i < program->body.count; i++)
        sorts += program->body.items[i]->kind == STATEMENT_SORT;
    text_print(text, "kernels: %d\n", kernels);
    for (int i = 0; i < program->kernels.count; i++)
        if (!program->kernels.items[i]->nest.exact)
            explain_kernel(speculation, program->kernels.items[i], text);
    if (sorts)
        text_print(text, "sorts: %d\n", sorts);
    text_print(text, "temporaries: %d\n", temporaries);
    for (int i = 0; i < program->buffers.count; i++)
        if (is_temporary(program->buffers.items[i]))
            explain_temporary(speculation, &printer, program->buffers.items[i], text);
    text_print(text, "index checks: %d\n", program->notes.count);
    for (int i = 0; i < program->notes.count; i++)
        text_print(text, "  %s\n", program->notes.items[i]);
}
