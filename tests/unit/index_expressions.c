/* The simplifier, intervals and proofs against brute force. Each random formula is built twice: as an expression,
 * and as its values at many points, worked out with no simplification. */
#include "ir/expr.h"
#include "ir/fold.h"
#include "unit.h"

enum { POINTS = 96, SIZES = 3, VARIABLES = 5, LEAVES = SIZES + 2 + VARIABLES, FORMULAS = 70 };

__extension__ typedef __int128 wide;

struct formula {
    struct expr *expr;
    int64_t values[POINTS];
    bool defined[POINTS]; /* no empty loop, division by 0, or overflow of an index */
};

struct trial {
    struct arena arena;
    struct pool *pool;
    uint64_t seed, state;
    int count;
    struct formula formulas[FORMULAS];
};

static int64_t draw(struct trial *trial, int64_t limit) {
    trial->state = trial->state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(trial->state >> 11) % limit;
}

static wide floor_quotient(wide a, wide b) {
    return b == 0 ? 0 : (a - ((a % b) + b) % b) / b;
}

static int64_t value_at(const struct trial *trial, const struct expr *expr, int point) {
    for (int i = 0; i < LEAVES && (expr->op == OP_SYMBOL || expr->op == OP_VARIABLE); i++)
        if (trial->formulas[i].expr == expr)
            return trial->formulas[i].values[point];
    int64_t operands[3] = {0};
    uint64_t total = expr->op == OP_PRODUCT ? 1 : (uint64_t)expr->value;
    for (int i = 0; i < expr->count; i++) {
        operands[i % 3] = value_at(trial, expr->operands[i], point);
        uint64_t operand = (uint64_t)operands[i % 3];
        total = expr->op == OP_SUM ? total + operand * (uint64_t)expr->coefficients[i] : total * operand;
    }
    if (expr->op == OP_CONSTANT || expr->op == OP_SUM || expr->op == OP_PRODUCT)
        return (int64_t)total;
    enum op op = expr->op == OP_QUOTIENT ? OP_FLOOR_DIVIDE : expr->op == OP_REMAINDER ? OP_MODULO : expr->op;
    int64_t result = 0;
    if (!fold_operation(op, expr->type, expr->operands[0]->type, operands, &result))
        ck_abort_msg("cannot evaluate %s", ops[op].name);
    return result;
}

/* Check's own assertions write to a pipe even when they pass. */
#define EXPECT(condition, what)                                                                                        \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            ck_abort_msg("seed %llu, formula %d, point %d: %s", (unsigned long long)trial->seed, trial->count, point,  \
                         what);                                                                                        \
    } while (0)

static void check_formula(const struct trial *trial, const struct formula *formula) {
    const struct expr *expr = formula->expr, *recombined = expr->type == LX_I64 ? expr_recombine(formula->expr) : expr;
    for (int point = 0; point < POINTS; point++) {
        int64_t value = formula->values[point];
        if (!formula->defined[point])
            continue;
        EXPECT(value_at(trial, expr, point) == value, "simplifying changed the value");
        EXPECT(recombined == expr || value_at(trial, recombined, point) == value, "recombining changed the value");
        EXPECT(expr->low <= value && value <= expr->high, "the value is outside the interval");
    }
}

static void check_relations(const struct trial *trial, const struct formula *a, const struct formula *b) {
    bool less = proves_less(a->expr, b->expr), at_most = proves_less_equal(a->expr, b->expr);
    struct expr *exact = expr_exact_quotient(a->expr, b->expr);
    for (int point = 0; point < POINTS; point++) {
        if (!a->defined[point] || !b->defined[point])
            continue;
        int64_t left = a->values[point], right = b->values[point];
        EXPECT(!less || left < right, "a false proof of <");
        EXPECT(!at_most || left <= right, "a false proof of <=");
        EXPECT(!exact || !right || (wide)value_at(trial, exact, point) * right == left, "an inexact quotient");
    }
}

static struct formula constant(struct trial *trial, lx_type type, int64_t value) {
    struct formula formula = {0};
    fold_operation(OP_CAST, type, LX_I64, &value, &value);
    formula.expr = expr_constant(trial->pool, type, value);
    for (int point = 0; point < POINTS; point++)
        formula.values[point] = value, formula.defined[point] = true;
    return formula;
}

/* Index arithmetic, on integers with no limit. */
static struct formula indexed(enum op op, struct formula a, struct formula b) {
    struct formula result = {.expr = op == OP_ADD        ? expr_add(a.expr, b.expr)
                                     : op == OP_SUBTRACT ? expr_subtract(a.expr, b.expr)
                                     : op == OP_MULTIPLY ? expr_multiply(a.expr, b.expr)
                                     : op == OP_QUOTIENT ? expr_quotient(a.expr, b.expr)
                                                         : expr_remainder(a.expr, b.expr)};
    for (int point = 0; point < POINTS; point++) {
        wide x = a.values[point], y = b.values[point], quotient = floor_quotient(x, y);
        wide value = op == OP_ADD        ? x + y
                     : op == OP_SUBTRACT ? x - y
                     : op == OP_MULTIPLY ? x * y
                     : op == OP_QUOTIENT ? quotient
                                         : x - quotient * y;
        bool by_zero = y == 0 && (op == OP_QUOTIENT || op == OP_REMAINDER);
        result.values[point] = (int64_t)value;
        result.defined[point] =
            a.defined[point] && b.defined[point] && !by_zero && value > -MAX_ELEMENTS && value < MAX_ELEMENTS;
    }
    return result;
}

/* An elementwise operation, which wraps. */
static struct formula applied(enum op op, lx_type type, const struct formula *operands) {
    int count = ops[op].operands;
    struct formula result = {.expr = expr_apply(op, type, operands[0].expr, count > 1 ? operands[1].expr : NULL,
                                                count > 2 ? operands[2].expr : NULL)};
    for (int point = 0; point < POINTS; point++) {
        int64_t values[3] = {0};
        bool defined = true;
        for (int i = 0; i < count; i++)
            values[i] = operands[i].values[point], defined &= operands[i].defined[point];
        result.defined[point] =
            fold_operation(op, type, operands[0].expr->type, values, &result.values[point]) && defined;
    }
    return result;
}

static int64_t random_number(struct trial *trial, bool extreme) {
    if (!extreme || draw(trial, 2))
        return draw(trial, 17) - 4;
    static const int widths[] = {7, 8, 15, 16, 31, 32, 48, 62, 63};
    uint64_t edge = ((uint64_t)1 << widths[draw(trial, COUNT(widths))]) + (uint64_t)draw(trial, 3) - 1;
    return (int64_t)(draw(trial, 2) ? edge : -edge);
}

/* Sizes, Python ints, and variables whose extents are made of the sizes. */
static void add_leaves(struct trial *trial, bool extreme) {
    struct formula *leaves = trial->formulas;
    for (int i = 0; i < LEAVES - VARIABLES; i++) {
        leaves[i].expr = expr_symbol(trial->pool, (struct symbol){i < SIZES ? SYMBOL_SIZE : SYMBOL_INT, i, 0, 1});
        for (int point = 0; point < POINTS; point++) {
            int64_t size = extreme && !draw(trial, 8) ? MAX_ELEMENTS : draw(trial, 7);
            leaves[i].values[point] = i < SIZES ? size : random_number(trial, extreme);
            leaves[i].defined[point] = true;
        }
    }
    for (int i = LEAVES - VARIABLES; i < LEAVES; i++) {
        struct formula extent =
            draw(trial, 3) ? leaves[draw(trial, SIZES)] : constant(trial, LX_I64, 2 + draw(trial, 11));
        if (!draw(trial, 3))
            extent = indexed(OP_MULTIPLY, extent, leaves[draw(trial, SIZES)]);
        leaves[i].expr = expr_variable(i, extent.expr);
        for (int point = 0; point < POINTS; point++) {
            int64_t size = extent.values[point];
            leaves[i].defined[point] = extent.defined[point] && size > 0;
            leaves[i].values[point] = size <= 0 ? 0 : draw(trial, 3) ? draw(trial, size) : size - 1;
        }
    }
    trial->count = LEAVES;
}

static struct formula pick(struct trial *trial, lx_type type, bool extreme) {
    if (!draw(trial, 5))
        return constant(trial, type, random_number(trial, extreme));
    const struct formula *earlier = &trial->formulas[draw(trial, draw(trial, 3) ? trial->count : LEAVES)];
    return earlier->expr->type == type ? *earlier : applied(OP_CAST, type, earlier);
}

static struct formula random_index(struct trial *trial) {
    static const enum op choices[] = {OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_QUOTIENT, OP_REMAINDER};
    struct formula a = pick(trial, LX_I64, false), b = pick(trial, LX_I64, false);
    int64_t choice = draw(trial, 10);
    if (choice < COUNT(choices))
        return indexed(choices[choice], a, b);
    if (choice == 5)
        return applied(draw(trial, 2) ? OP_MIN : OP_MAX, LX_I64, (struct formula[]){a, b});
    /* The forms that reshapes make: a * extent + variable, and that divided by a multiple of the extent. */
    struct formula variable = trial->formulas[LEAVES - 1 - draw(trial, VARIABLES)], extent = variable;
    extent.expr = variable.expr->operands[0];
    for (int point = 0; point < POINTS; point++)
        extent.values[point] = value_at(trial, extent.expr, point);
    struct formula flat = indexed(OP_ADD, indexed(OP_MULTIPLY, a, extent), variable);
    if (choice == 6)
        return flat;
    if (choice == 7)
        return indexed(OP_ADD, indexed(OP_MULTIPLY, indexed(OP_QUOTIENT, a, b), b), indexed(OP_REMAINDER, a, b));
    return indexed(choice == 8 ? OP_QUOTIENT : OP_REMAINDER, flat, indexed(OP_MULTIPLY, extent, b));
}

static struct formula random_element(struct trial *trial) {
    static const enum op choices[] = {OP_ADD,        OP_SUBTRACT, OP_MULTIPLY, OP_FLOOR_DIVIDE, OP_MODULO,
                                      OP_MIN,        OP_MAX,      OP_AND,      OP_OR,           OP_XOR,
                                      OP_EQUAL,      OP_LESS,     OP_NOT,      OP_SHIFT_RIGHT,  OP_SHIFT_LEFT,
                                      OP_LESS_EQUAL, OP_POPCOUNT, OP_NEGATE,   OP_ABS,          OP_SELECT};
    enum op op = choices[draw(trial, COUNT(choices))];
    lx_type type = draw(trial, 2) ? LX_I64 : (lx_type)draw(trial, LX_U64 + 1);
    if (type == LX_BOOL && op != OP_SELECT && op != OP_NOT && op != OP_ADD && op != OP_MULTIPLY &&
        (op < OP_MIN || op > OP_XOR) && (op < OP_EQUAL || op > OP_LESS_EQUAL))
        type = LX_U8;
    struct formula operands[3];
    for (int i = 0; i < ops[op].operands; i++)
        operands[i] = pick(trial, op == OP_SELECT && i == 0 ? LX_BOOL : type, true);
    return applied(op, op >= OP_EQUAL && op <= OP_LESS_EQUAL ? LX_BOOL : type, operands);
}

/* LAZIX_TEST_TRIALS asks for a longer run. */
static void run_trials(bool elementwise) {
    const char *asked = getenv("LAZIX_TEST_TRIALS");
    uint64_t trials = asked ? strtoull(asked, NULL, 10) : 150;
    static struct trial storage;
    struct trial *trial = &storage;
    for (uint64_t seed = 0; seed < trials; seed++) {
        *trial = (struct trial){.seed = seed, .state = seed * 0x9e3779b97f4a7c15U};
        trial->pool = pool_create(&trial->arena);
        add_leaves(trial, elementwise);
        for (; trial->count < FORMULAS; trial->count++) {
            struct formula *formula = &trial->formulas[trial->count];
            *formula = elementwise ? random_element(trial) : random_index(trial);
            check_formula(trial, formula);
            for (int i = 0; i < 4 && !elementwise; i++) {
                struct formula other = pick(trial, LX_I64, false);
                check_relations(trial, i % 2 ? formula : &other, i % 2 ? &other : formula);
            }
        }
        arena_free(&trial->arena);
    }
}

TEST(index_arithmetic_keeps_values_and_proofs_are_true) {
    run_trials(false);
}

TEST(wrapping_arithmetic_keeps_values) {
    run_trials(true);
}

TESTS(reshaping_there_and_back_is_the_identity, 16) {
    struct arena arena = {0};
    struct pool *pool = pool_create(&arena);
    struct expr *sizes[4];
    for (int i = 0; i < 4; i++) /* each size is a constant or a symbol, as the bits of _i say */
        sizes[i] = _i >> i & 1 ? expr_int(pool, 2 + i) : expr_symbol(pool, (struct symbol){SYMBOL_SIZE, i, 0, 1});
    struct exprs split = {4, sizes};
    struct exprs pairs = {2, (struct expr *[]){expr_multiply(sizes[0], sizes[1]), expr_multiply(sizes[2], sizes[3])}};
    struct exprs shapes[] = {split, pairs, {1, (struct expr *[]){exprs_product(pool, split)}}};
    for (int from = 0; from < COUNT(shapes); from++)
        for (int to = 0; to < COUNT(shapes); to++) {
            struct exprs there = map_reshape(pool, shapes[from], shapes[to]);
            struct exprs back = map_reshape(pool, shapes[to], shapes[from]);
            ck_assert_msg(exprs_equal(map_at(pool, there, back), map_identity(pool, shapes[from])), "from %d to %d",
                          from, to);
        }
    arena_free(&arena);
}
