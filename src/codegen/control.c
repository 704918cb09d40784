/* Expressions with control flow. Each is placed as a whole, before any of its parts is emitted. */
#include "codegen/emitter.h"

struct placement {
    struct emitter *emitter;
    struct scope *ready;
};

static bool note_dependency(struct expr *part, void *closure) {
    struct placement *placement = closure;
    struct emitter *emitter = placement->emitter;
    if (part->op == OP_LOAD && is_written(emitter, part->value))
        placement->ready = emitter->scope;
    if (part->op != OP_VARIABLE && part->op != OP_CARRIED)
        return placement->ready != emitter->scope && part->uses & (USES_VARIABLE | USES_LOAD);
    placement->ready = deeper(placement->ready, recall(emitter, part, 1).scope);
    if (emitter->vector.variable)
        placement->ready = deeper(placement->ready, recall(emitter, part, emitter->vector.lanes).scope);
    return false;
}

static LLVMValueRef emit_if(struct emitter *emitter, const struct expr *expr, int lanes) {
    LLVMValueRef condition = root_value(emitter, expr->operands[0], 1), values[2];
    struct scope *arms[2];
    for (int arm = 0; arm < 2; arm++) {
        scope_open(emitter, SCOPE_GUARDED);
        values[arm] = root_value(emitter, expr->operands[arm + 1], lanes);
        arms[arm] = scope_close(emitter);
    }
    join_either(emitter, condition, arms[0], arms[1], false);
    return merge(emitter, values[0], arms[0]->tail, values[1], arms[1]->tail);
}

/* A reduction or a pack, and the stack slot that holds its value so far. */
struct fold {
    const struct expr *expr;
    LLVMValueRef slot;
    int lanes;
};

static struct fold fold_create(struct emitter *emitter, const struct expr *expr, LLVMValueRef initial, int lanes) {
    struct fold fold = {expr, local(emitter, LLVMTypeOf(initial)), lanes};
    write_memory(emitter, initial, fold.slot);
    return fold;
}

static LLVMValueRef fold_value(struct emitter *emitter, const struct fold *fold) {
    return read_memory(emitter, LLVMGetAllocatedType(fold->slot), fold->slot);
}

static struct repetition fold_loop(const struct fold *fold, struct expr *begin, struct expr *end, int lanes,
                                   void (*body)(struct emitter *, const void *)) {
    return (struct repetition){fold->expr->operands[REDUCE_VARIABLE], begin, end, lanes, NULL, body, fold, false};
}

static void reduce_step(struct emitter *emitter, const void *closure) {
    const struct fold *fold = closure;
    struct expr *carried = fold->expr->operands[REDUCE_CARRIED];
    struct exprs outer = emitter->vector.carried;
    if (fold->lanes > 1)
        emitter->vector.carried = exprs_join(emitter->pool, outer, (struct exprs){1, &carried});
    remember(emitter, carried, fold->lanes, (struct value){fold_value(emitter, fold), emitter->scope});
    LLVMValueRef next = root_value(emitter, fold->expr->operands[REDUCE_STEP], fold->lanes);
    write_memory(emitter, next, fold->slot);
    emitter->vector.carried = outer;
}

/* Simplifying may have left a step that is no longer one operation on the carried value. */
static bool splits_into_lanes(const struct expr *reduce) {
    const struct expr *step = reduce->operands[REDUCE_STEP], *carried = reduce->operands[REDUCE_CARRIED];
    bool associates = step->op == OP_ADD || step->op == OP_MULTIPLY || (step->op >= OP_MIN && step->op <= OP_XOR);
    return reduce->value == ORDER_LANES && associates && (step->operands[0] == carried || step->operands[1] == carried);
}

static LLVMValueRef combine_lanes(struct emitter *emitter, const struct expr *step, LLVMValueRef vector) {
    if (step->type == LX_BOOL && step->op != OP_XOR)
        return apply(emitter, step->op == OP_AND ? "llvm.vector.reduce.and" : "llvm.vector.reduce.or",
                     OPERANDS(vector));
    bool in_pairs = is_float(step->type) && (step->op == OP_ADD || step->op == OP_MULTIPLY);
    for (int half = lanes_of(vector) / 2; half; half /= 2) {
        LLVMValueRef halves[3] = {every_nth(emitter, vector, 0, 1 + in_pairs, half)};
        halves[1] = every_nth(emitter, vector, in_pairs ? 1 : half, 1 + in_pairs, half);
        vector = emit_operation(emitter, step, halves);
    }
    return LLVMBuildExtractElement(emitter->builder, vector, word(emitter, 0), "");
}

static LLVMValueRef emit_reduce(struct emitter *emitter, const struct expr *expr, int lanes) {
    struct expr *begin = expr->operands[REDUCE_BEGIN], *end = expr->operands[REDUCE_END];
    LLVMValueRef initial = root_value(emitter, expr->operands[REDUCE_INITIAL], lanes);
    struct fold fold = fold_create(emitter, expr, initial, lanes);
    if (splits_into_lanes(expr)) {
        int width = reduce_lanes(expr->type);
        struct expr *split = vectors_end(begin, end, width), *enough = expr_less(begin, split);
        enum op op = expr->operands[REDUCE_STEP]->op;
        bool overlaps = op >= OP_MIN && op <= OP_OR; /* meeting an element twice changes nothing */
        LLVMValueRef any = guard_open(emitter, enough);
        if (any) {
            struct fold wide = fold_create(emitter, expr, splat(emitter, initial, width), width);
            struct repetition vectors = fold_loop(&wide, begin, overlaps ? end : split, width, reduce_step);
            vectors.last = overlaps && split != end ? expr_offset(end, -width) : NULL;
            repeat(emitter, vectors);
            write_memory(emitter, combine_lanes(emitter, expr->operands[REDUCE_STEP], fold_value(emitter, &wide)),
                         fold.slot);
            guard_close(emitter, any);
        }
        begin = overlaps ? expr_select(enough, end, begin) : split;
    }
    repeat_if_any(emitter, fold_loop(&fold, begin, end, 1, reduce_step));
    return fold_value(emitter, &fold);
}

static struct value emit_running(struct emitter *emitter, const struct expr *expr) {
    struct scope *loop = recall(emitter, expr->operands[REDUCE_VARIABLE], 1).scope;
    emitter->scope = loop->parent;
    struct fold fold = fold_create(emitter, expr, root_value(emitter, expr->operands[REDUCE_INITIAL], 1), 1);
    emitter->scope = loop;
    scope_open(emitter, SCOPE_PLAIN); /* scans that run side by side share a carried expression, but not its value */
    reduce_step(emitter, &fold);
    join(emitter, scope_close(emitter));
    return (struct value){fold_value(emitter, &fold), loop};
}

static void pack_step(struct emitter *emitter, const void *closure) {
    const struct fold *fold = closure;
    struct expr *const *operands = fold->expr->operands;
    int lanes = emitter->vector.variable ? emitter->vector.lanes : 1;
    LLVMValueRef place = value_of(emitter, expr_subtract(operands[REDUCE_VARIABLE], operands[REDUCE_BEGIN]), 1);
    LLVMValueRef bits =
        reinterpret(emitter, root_value(emitter, operands[PACK_BIT], lanes), integer_bits(emitter, lanes, 1));
    bits = LLVMBuildIntCast2(emitter->builder, bits, emitter->word, false, "");
    bits = lanes < 64 ? binary(emitter, LLVMShl, bits, place) : bits;
    write_memory(emitter, binary(emitter, LLVMOr, fold_value(emitter, fold), bits), fold->slot);
}

static LLVMValueRef emit_pack(struct emitter *emitter, const struct expr *expr) {
    struct expr *begin = expr->operands[REDUCE_BEGIN], *end = expr->operands[REDUCE_END];
    int lanes = pack_lanes(expr);
    struct fold fold = fold_create(emitter, expr, word(emitter, 0), 1);
    struct expr *split = vectors_end(begin, end, lanes);
    repeat_if_any(emitter, fold_loop(&fold, begin, split, lanes, pack_step));
    repeat_if_any(emitter, fold_loop(&fold, split, end, 1, pack_step));
    return fold_value(emitter, &fold);
}

static bool lanes_disagree(const struct emitter *emitter, const struct expr *expr) {
    if (expr->op == OP_IF)
        return varies(emitter, expr->operands[0]);
    return expr->op == OP_PACK || expr->value != ORDER_SEQUENTIAL || varies(emitter, expr->operands[REDUCE_BEGIN]) ||
           varies(emitter, expr->operands[REDUCE_END]);
}

/* Fills a vector by a loop over its lanes, so that each may go its own way. */
static LLVMValueRef emit_by_lanes(struct emitter *emitter, struct expr *expr, int lanes) {
    struct expr *variable = emitter->vector.variable, *own = fresh_variable(extent_of(variable));
    LLVMValueRef first = value_of(emitter, variable, 1), slots[2];
    int parts = 1 + is_complex(expr->type);
    LLVMTypeRef type = llvm_type(emitter, parts == 2 ? part_type(expr->type) : expr->type, lanes);
    for (int i = 0; i < parts; i++)
        write_memory(emitter, LLVMConstNull(type), slots[i] = local(emitter, type));
    emitter->vector = (struct vector){0};
    LLVMValueRef lane = loop_open(emitter);
    remember(emitter, own, 1, (struct value){binary(emitter, LLVMAdd, first, lane), emitter->scope});
    LLVMValueRef value = root_value(emitter, expr_replace(expr, variable, own), 1);
    for (int i = 0; i < parts; i++) {
        LLVMValueRef part = parts == 2 ? LLVMBuildExtractValue(emitter->builder, value, (unsigned)i, "") : value;
        write_memory(emitter,
                     LLVMBuildInsertElement(emitter->builder, read_memory(emitter, type, slots[i]), part, lane, ""),
                     slots[i]);
    }
    LLVMValueRef next = binary(emitter, LLVMAdd, lane, word(emitter, 1));
    loop_close(emitter, lane, word(emitter, 0), next, compare(emitter, LLVMIntSLT, next, word(emitter, lanes)));
    LLVMValueRef real = read_memory(emitter, type, slots[0]);
    return parts == 2 ? make_pair(emitter, real, read_memory(emitter, type, slots[1])) : real;
}

struct value emit_control(struct emitter *emitter, struct expr *expr, int lanes) {
    struct scope *current = emitter->scope;
    struct vector vector = emitter->vector;
    struct placement placement = {emitter, emitter->root};
    expr_visit(expr, note_dependency, &placement);
    struct value value = {NULL, hoist(emitter, placement.ready, expr->uses & (USES_LOAD | USES_CHECK))};
    emitter->scope = value.scope;
    if (lanes == 1)
        emitter->vector = (struct vector){0};
    if (lanes > 1 && lanes_disagree(emitter, expr))
        value.llvm = emit_by_lanes(emitter, expr, lanes);
    else if (expr->op == OP_IF)
        value.llvm = emit_if(emitter, expr, lanes);
    else if (expr->op == OP_PACK)
        value.llvm = emit_pack(emitter, expr);
    else if (expr->value == ORDER_RUNNING)
        value = emit_running(emitter, expr);
    else
        value.llvm = emit_reduce(emitter, expr, lanes);
    emitter->scope = current;
    emitter->vector = vector;
    return value;
}
