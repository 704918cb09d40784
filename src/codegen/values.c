/* Expressions: where each is computed, and the index arithmetic. */
#include "codegen/nvptx.h"
#include "ir/arithmetic/expand.h"

static struct expr *times(struct expr *a, struct expr *b) {
    return expr_apply(OP_MULTIPLY, a->type, a, b, NULL);
}

static struct expr *constant_power(struct expr *base, uint64_t exponent) {
    if (exponent < 2)
        return exponent ? base : expr_cast(expr_int(base->pool, 1), base->type);
    struct expr *root = constant_power(base, exponent / 2);
    return exponent % 2 ? times(times(root, root), base) : times(root, root);
}

/* Squares and multiplies for each bit of the exponent, highest first. */
static struct expr *integer_power(struct expr *base, struct expr *exponent) {
    if (is_constant(exponent))
        return constant_power(base, (uint64_t)exponent->value);
    struct pool *pool = base->pool;
    lx_type type = base->type;
    int bits = exponent->low < 0 ? 8 * types[type].size : 64 - __builtin_clzll((uint64_t)exponent->high | 2);
    struct expr *one = constant_power(base, 0), *round = fresh_variable(expr_int(pool, bits));
    struct expr *place = expr_cast(expr_subtract(expr_int(pool, bits - 1), round), type),
                *power = expr_carried(pool, type);
    struct expr *bit = expr_and(expr_apply(OP_SHIFT_RIGHT, type, exponent, place, NULL), one);
    struct expr *step = times(times(power, power), expr_select(expr_equal(bit, one), base, one));
    return expr_reduce(ORDER_SEQUENTIAL, round, expr_int(pool, 0), extent_of(round), power, one, step);
}

struct expr *expand_part(struct rewriter *rewriter, struct expr *expr) {
    if (!expr->count || expr->op == OP_VARIABLE)
        return expr;
    const struct machine *machine = rewriter->closure;
    struct exprs before = {expr->count, expr->operands}, after = exprs_rewrite(rewriter, before);
    if (!exprs_equal(before, after))
        expr = expr_rebuild(expr->pool, expr, after.items);
    if (expr->op == OP_POWER && is_integer(expr->type))
        return integer_power(expr->operands[0], expr->operands[1]);
    return expand_operation(expr, machine->processor.abilities & CAN_CONVERT_HALF);
}

struct expr *expanded(struct emitter *emitter, struct expr *expr) {
    return expr_rewrite(&emitter->module->expander, expr);
}

bool varies(const struct emitter *emitter, struct expr *expr) {
    const struct vector *vector = &emitter->vector;
    bool found = vector->variable && expr_contains(expr, vector->variable);
    for (int i = 0; !found && i < vector->carried.count; i++)
        found = expr_contains(expr, vector->carried.items[i]);
    return found;
}

static struct value widened(struct emitter *emitter, struct value value, int lanes) {
    if (lanes_of(value.llvm) == lanes)
        return value;
    struct scope *scope = hoist(emitter, value.scope, false);
    return (struct value){splat(emitter, value.llvm, lanes), scope};
}

/* The operands of a sum or product, those that change least often first, so that partial results can leave loops. */
static void sort_operands(struct emitter *emitter, const struct expr *expr, int lanes, struct value *values) {
    for (int i = 0; i < expr->count; i++) {
        struct value value = emit_value(emitter, expr->operands[i], varies(emitter, expr->operands[i]) ? lanes : 1);
        if (expr->op == OP_SUM && expr->coefficients[i] != 1) {
            value.scope = hoist(emitter, value.scope, false);
            value.llvm = binary(emitter, LLVMMul, value.llvm, integer_like(value.llvm, expr->coefficients[i]));
        }
        int at = i;
        for (; at > 0 &&
               (lanes_of(values[at - 1].llvm) == lanes_of(value.llvm) ? values[at - 1].scope->depth > value.scope->depth
                                                                      : lanes_of(value.llvm) == 1);
             at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

static struct value combine(struct emitter *emitter, LLVMOpcode opcode, struct value total, struct value next) {
    total = widened(emitter, total, lanes_of(next.llvm));
    struct scope *scope = hoist(emitter, deeper(total.scope, next.scope), false);
    return (struct value){binary(emitter, opcode, total.llvm, next.llvm), scope};
}

/* Kernels are more often alike if the host works out all that is invariant in a sum or product, as one operand. The
 * result is not interned. */
static const struct expr *regrouped(const struct emitter *emitter, const struct expr *expr) {
    if (!emitter->kernel || !emitter->module->shares_kernels)
        return expr;
    struct arena *arena = emitter->pool->arena;
    bool adds = expr->op == OP_SUM;
    struct expr *group = arena_copy(arena, expr, sizeof *expr), *invariant = expr_int(emitter->pool, !adds);
    int64_t *coefficients = NEW(arena, int64_t, expr->count + 1);
    group->operands = NEW(arena, struct expr *, expr->count + 1);
    group->coefficients = coefficients;
    group->count = 0;
    for (int i = 0; i < expr->count; i++) {
        struct expr *operand = expr->operands[i];
        if (is_invariant(operand)) {
            invariant = adds ? expr_add(invariant, expr_scale(operand, expr->coefficients[i]))
                             : expr_multiply(invariant, operand);
        } else {
            coefficients[group->count] = adds ? expr->coefficients[i] : 1;
            group->operands[group->count++] = operand;
        }
    }
    coefficients[group->count] = 1;
    group->operands[group->count] = invariant;
    group->count += !is_value(invariant, !adds);
    return group;
}

static struct value emit_polynomial(struct emitter *emitter, const struct expr *expr, int lanes) {
    expr = regrouped(emitter, expr);
    struct value *values = NEW(emitter->pool->arena, struct value, expr->count);
    sort_operands(emitter, expr, lanes, values);
    struct value total = values[0];
    for (int i = 1; i < expr->count; i++)
        total = combine(emitter, expr->op == OP_SUM ? LLVMAdd : LLVMMul, total, values[i]);
    if (expr->op == OP_SUM && expr->value)
        total = combine(emitter, LLVMAdd, total, (struct value){integer_like(total.llvm, expr->value), emitter->root});
    return total;
}

static struct value displaced(struct emitter *emitter, struct value address, struct value bytes) {
    struct scope *scope = hoist(emitter, deeper(address.scope, bytes.scope), false);
    return (struct value){displace(emitter, address.llvm, bytes.llvm), scope};
}

struct value emit_address(struct emitter *emitter, const struct buffer *buffer, struct expr *offset, int lanes) {
    struct value address = emitter->buffer(emitter, buffer);
    if (offset->op != OP_SUM)
        return displaced(emitter, address, emit_value(emitter, offset, lanes));
    const struct expr *sum = regrouped(emitter, offset);
    struct value *terms = NEW(emitter->pool->arena, struct value, sum->count);
    sort_operands(emitter, sum, lanes, terms);
    int at = 0;
    for (; at < sum->count && lanes_of(terms[at].llvm) == 1; at++)
        address = displaced(emitter, address, terms[at]);
    address = displaced(emitter, address, (struct value){word(emitter, offset->value), emitter->root});
    if (at == sum->count)
        return widened(emitter, address, lanes);
    struct value rest = terms[at];
    while (++at < sum->count)
        rest = combine(emitter, LLVMAdd, rest, terms[at]);
    return displaced(emitter, address, rest);
}

static struct value emit_checked(struct emitter *emitter, const struct expr *expr, int lanes) {
    struct expr *given = expr->operands[0];
    struct value index = emit_value(emitter, given, lanes), size = emit_value(emitter, expr->operands[1], lanes);
    bool in_order = expr->value && emitter->kernel && emitter->kernel->nest.exact;
    index.scope = hoist(emitter, in_order ? emitter->scope : deeper(index.scope, size.scope), expr->value);
    if (given->type != LX_U64 && given->low < 0) {
        LLVMValueRef negative = compare(emitter, LLVMIntSLT, index.llvm, integer_like(index.llvm, 0));
        index.llvm = choose(emitter, negative, binary(emitter, LLVMAdd, index.llvm, size.llvm), index.llvm);
    }
    if (expr->value && emitter->kernel)
        fail_kernel_if(emitter, index.scope, any_lane(emitter, compare(emitter, LLVMIntUGE, index.llvm, size.llvm)));
    return index;
}

static struct value emit_constant(struct emitter *emitter, const struct expr *expr) {
    int bits = expr->type == LX_BOOL ? 1 : 8 * types[expr->type].size;
    LLVMValueRef number = integer_like(LLVMConstNull(integer_bits(emitter, bits, 1)), expr->value);
    return (struct value){LLVMConstBitCast(number, llvm_type(emitter, expr->type, 1)), emitter->root};
}

/* A value that moves by `slope` from lane to lane. */
static struct value emit_ramp(struct emitter *emitter, struct expr *expr, int64_t slope, int lanes) {
    if (lanes == 1 || expr->op == OP_CARRIED)
        fail(LX_INTERNAL_ERROR, "a variable is used outside its loop");
    struct value first = emit_value(emitter, expr, 1);
    /* NOLINTNEXTLINE(clang-analyzer-core.VLASize): a vector has lanes */
    LLVMValueRef steps[lanes];
    for (int lane = 0; lane < lanes; lane++)
        steps[lane] = integer_like(first.llvm, (int64_t)((uint64_t)slope * (uint64_t)lane));
    return combine(emitter, LLVMAdd, first, (struct value){LLVMConstVector(steps, (unsigned)lanes), emitter->root});
}

static struct value emit_elementwise(struct emitter *emitter, const struct expr *expr, int lanes) {
    LLVMValueRef operands[3] = {0};
    struct scope *ready = emitter->root;
    for (int i = 0; i < expr->count; i++) {
        struct value operand = emit_value(emitter, expr->operands[i], lanes);
        operands[i] = operand.llvm;
        ready = deeper(ready, operand.scope);
    }
    struct scope *current = emitter->scope, *scope = emitter->scope = hoist(emitter, ready, false);
    LLVMValueRef result = emit_operation(emitter, expr, operands);
    emitter->scope = current;
    return (struct value){result, scope};
}

static bool comes_from_host(const struct emitter *emitter, const struct expr *expr) {
    if (!emitter->kernel)
        return expr->landmark || expr->op == OP_CARRIED;
    /* The host divides sizes once, and has mostly done so already to count the units. */
    return expr->landmark || (expr->type == LX_I64 && expr->count && is_invariant(expr) &&
                              (expr->uses & USES_DIVISION || emitter->module->shares_kernels));
}

static struct value compute(struct emitter *emitter, struct expr *expr, int lanes) {
    if (lanes > 1 && !varies(emitter, expr))
        return widened(emitter, emit_value(emitter, expr, 1), lanes);
    struct value special = on_gpu(emitter) ? emit_gpu_value(emitter, expr) : (struct value){0};
    if (special.llvm)
        return special;
    if (comes_from_host(emitter, expr))
        return emitter->symbol(emitter, expr);
    if (lanes > 1 && is_narrowed_ramp(expr, emitter->vector.variable) && lane_slope(emitter, expr->operands[0]))
        return emit_ramp(emitter, expr, lane_slope(emitter, expr->operands[0])->value, lanes);
    return emit_from_operands(emitter, expr, lanes);
}

struct value emit_from_operands(struct emitter *emitter, struct expr *expr, int lanes) {
    count_value(emitter->module->machine);
    switch (expr->op) {
    case OP_CONSTANT: return emit_constant(emitter, expr);
    case OP_SYMBOL: return emitter->symbol(emitter, expr);
    case OP_VARIABLE:
    case OP_CARRIED: return emit_ramp(emitter, expr, 1, lanes);
    case OP_SUM:
    case OP_PRODUCT: return emit_polynomial(emitter, expr, lanes);
    case OP_QUOTIENT:
    case OP_REMAINDER:
    case OP_FLOOR_DIVIDE:
    case OP_MODULO: return emit_division(emitter, expr, lanes);
    case OP_LOAD: return emit_load(emitter, expr, lanes);
    case OP_LOOK_UP: return emit_look_up(emitter, expr, lanes);
    case OP_AHEAD: return emit_ahead(emitter, expr, lanes);
    case OP_CHECKED: return emit_checked(emitter, expr, lanes);
    case OP_IF:
    case OP_REDUCE:
    case OP_PACK: return emit_control(emitter, expr, lanes);
    default: return emit_elementwise(emitter, expr, lanes);
    }
}

struct value emit_value(struct emitter *emitter, struct expr *expr, int lanes) {
    struct value value = recall(emitter, expr, lanes);
    return value.llvm ? value : remember(emitter, expr, lanes, compute(emitter, expr, lanes));
}

LLVMValueRef value_of(struct emitter *emitter, struct expr *expr, int lanes) {
    LLVMValueRef value = emit_value(emitter, expr, lanes).llvm;
    build_in(emitter, emitter->scope);
    return value;
}

LLVMValueRef root_value(struct emitter *emitter, struct expr *expr, int lanes) {
    struct exprs outer = emitter->neighbours;
    emitter->neighbours = lanes > 1 ? sure_loads(emitter->pool, (struct exprs){1, &expr}) : (struct exprs){0};
    LLVMValueRef value = value_of(emitter, expr, lanes);
    emitter->neighbours = outer;
    return value;
}

LLVMValueRef guard_open(struct emitter *emitter, struct expr *condition) {
    if (is_value(condition, false))
        return NULL;
    LLVMValueRef holds = root_value(emitter, condition, 1);
    scope_open(emitter, is_constant(condition) ? SCOPE_PLAIN : SCOPE_GUARDED);
    return holds;
}

void guard_close(struct emitter *emitter, LLVMValueRef condition) {
    struct scope *scope = scope_close(emitter);
    if (scope->kind == SCOPE_PLAIN)
        join(emitter, scope);
    else
        join_either(emitter, condition, scope, NULL, false);
}
