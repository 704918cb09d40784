#include "api/typical.h"

#include "api/arguments.h"
#include "runtime/layout.h"

enum { TYPICAL_ELEMENT_BITS = 22, LEAST_SIZE_BITS = 7, MOST_ELEMENT_BITS = 36, TYPICAL_INT = 64, SIZE_STEP = 64 };
enum { ALIGNED_BITS = 10, CACHED_ELEMENT_BITS = 20, GAP = 9 };
enum { LONE_SIZE_BITS = 25, ROW_COUNT_BITS = 18 }; /* past every size at which arrays are taken to be in cache */
enum { MOST_CONDITIONS = 1000, MOST_REPAIRS = 32, MOST_VALUES = 32, LARGEST_MULTIPLE = 1 << 16 };

static bool check_own(struct expr *part, void *closure) {
    struct symbol *place = closure;
    if (part->op == OP_SYMBOL && part->symbol.kind == SYMBOL_SIZE && part->symbol.number == place->number &&
        part->symbol.axis == place->axis)
        place->divisor = part->symbol.divisor;
    return true;
}

/* What a size must be a multiple of, or 0 if it is not free but follows from others. */
static int free_multiple(const struct node *parameter, int axis) {
    struct symbol place = {SYMBOL_SIZE, parameter->number, axis, 0};
    expr_visit_all(parameter->shape.items[axis], check_own, &place);
    return place.divisor;
}

int64_t size_identity(const lx_function *function, const struct expr *size) {
    if (size->op != OP_SYMBOL)
        return 0;
    if (!function->examples)
        return 1 + size->symbol.number * LX_MAX_RANK + size->symbol.axis;
    int64_t seen = expr_evaluate(size, function->examples);
    return seen > 1 ? seen : 0;
}

bool has_identity(struct identities list, int64_t identity) {
    for (int i = 0; i < list.count; i++)
        if (list.items[i] == identity)
            return true;
    return false;
}

/* The most sizes of one parameter that are neither constant nor short. */
static int most_long_sizes(const lx_function *function, const struct sizing *sizing) {
    int most = 1;
    for (int i = 0; i < function->signature.parameter_count; i++) {
        struct exprs shape = function->graph->parameters.items[i]->shape;
        int count = 0;
        for (int axis = 0; axis < shape.count; axis++)
            count += !is_constant(shape.items[axis]) &&
                     !has_identity(sizing->short_sizes, size_identity(function, shape.items[axis]));
        most = count > most ? count : most;
    }
    return most;
}

/* What a long size starts from, in an array that has `count` of them. */
static int long_size_bits(const struct sizing *sizing, int count, int64_t identity) {
    if (LEAST_SIZE_BITS * count > MOST_ELEMENT_BITS)
        return MOST_ELEMENT_BITS / count;
    if (sizing->is_cached)
        return count == 1 ? ROW_COUNT_BITS : CACHED_ELEMENT_BITS / count;
    if (has_identity(sizing->rows, identity))
        return LEAST_SIZE_BITS;
    if (count == 1)
        return LONE_SIZE_BITS;
    if (sizing->rows.count && ROW_COUNT_BITS + LEAST_SIZE_BITS * (count - 1) <= MOST_ELEMENT_BITS)
        return ROW_COUNT_BITS;
    return TYPICAL_ELEMENT_BITS / count > LEAST_SIZE_BITS ? TYPICAL_ELEMENT_BITS / count : LEAST_SIZE_BITS;
}

/* Sizes that were equal in the examples, or 1, stay so. Otherwise each long one differs from the rest. */
static void choose_free_sizes(const lx_function *function, const struct graph *graph, const struct sizing *sizing,
                              lx_array *typical) {
    int count = most_long_sizes(function, sizing), chosen = 0;
    int64_t step = sizing->is_aligned && ALIGNED_BITS * count <= MOST_ELEMENT_BITS ? 1 << ALIGNED_BITS : 1;
    for (int i = 0; i < function->signature.parameter_count; i++)
        for (int axis = 0; axis < typical[i].rank; axis++) {
            const struct node *parameter = graph->parameters.items[i];
            int multiple = free_multiple(parameter, axis);
            int64_t identity = size_identity(function, parameter->shape.items[axis]);
            int64_t least = (int64_t)1 << long_size_bits(sizing, count, identity);
            int64_t seen = function->examples ? function->examples[i].shape[axis] : 0;
            int64_t apart = least < 1 << LEAST_SIZE_BITS ? 0 : function->examples ? seen : chosen % 8 * SIZE_STEP;
            int64_t size = seen >= least ? seen : least + apart;
            size = (size + step - 1) / step * step | sizing->is_odd;
            bool is_short = has_identity(sizing->short_sizes, identity);
            typical[i].shape[axis] = seen == 1 ? 1 : is_short ? sizing->short_length : size * multiple;
            chosen += multiple > 0;
        }
}

/* Sets the sizes that follow from the free ones, and the strides. */
static void derive(const struct graph *graph, lx_array *typical) {
    for (int i = 0; i < graph->parameters.count; i++) {
        for (int axis = 0; axis < typical[i].rank; axis++)
            typical[i].shape[axis] = expr_evaluate(graph->parameters.items[i]->shape.items[axis], typical);
        array_set_contiguous(&typical[i]);
    }
}

static int first_failure(struct exprs conditions, const lx_array *typical) {
    int at = 0;
    while (at < conditions.count && expr_evaluate(conditions.items[at], typical))
        at++;
    return at;
}

struct repair {
    const struct graph *graph;
    lx_array *typical;
    struct exprs conditions;
    int failure;
    LIST(int64_t *) sizes; /* those that the failing condition mentions */
    LIST(int64_t) values;  /* of its parts */
    int64_t multiple;      /* of all that it divides by */
};

static bool survey(struct expr *part, void *closure) {
    struct repair *repair = closure;
    struct arena *arena = repair->graph->arena;
    int64_t value = part->type == LX_I64 ? expr_evaluate(part, repair->typical) : 0;
    if (part->op == OP_SYMBOL && part->symbol.kind == SYMBOL_SIZE)
        PUSH(arena, repair->sizes, &repair->typical[part->symbol.number].shape[part->symbol.axis]);
    if (value > 1 && value <= (int64_t)1 << MOST_ELEMENT_BITS)
        PUSH(arena, repair->values, value);
    if (part->op == OP_QUOTIENT || part->op == OP_REMAINDER) {
        int64_t divisor = expr_evaluate(part->operands[1], repair->typical);
        if (divisor > 1 && divisor <= LARGEST_MULTIPLE / repair->multiple && repair->multiple % divisor)
            repair->multiple *= divisor;
    }
    return repair->values.count < MOST_VALUES;
}

static void swap_sizes(const struct repair *repair, int count, int64_t *const *sizes, int64_t *values) {
    for (int i = 0; i < count; i++) {
        int64_t old = *sizes[i];
        *sizes[i] = values[i];
        values[i] = old;
    }
    derive(repair->graph, repair->typical);
}

/* Keeps new values for some sizes if that gets past the failing condition. */
static bool try_sizes(const struct repair *repair, int count, int64_t *const *sizes, int64_t *values) {
    swap_sizes(repair, count, sizes, values);
    if (expr_evaluate(repair->conditions.items[repair->failure], repair->typical) &&
        first_failure(repair->conditions, repair->typical) > repair->failure)
        return true;
    swap_sizes(repair, count, sizes, values);
    return false;
}

/* Two sizes are made equal only as a last resort, since a version would then assume that they are. */
static bool mend(struct repair *repair) {
    static const int ratios[][2] = {{2, 1}, {1, 2}, {3, 1}, {1, 3}, {4, 1}, {1, 4}, {1, 1}};
    expr_visit_all(repair->conditions.items[repair->failure], survey, repair);
    int64_t *rounded = NEW(repair->graph->arena, int64_t, repair->sizes.count);
    for (int i = 0; i < repair->sizes.count; i++)
        rounded[i] = (*repair->sizes.items[i] + repair->multiple - 1) / repair->multiple * repair->multiple;
    if (try_sizes(repair, repair->sizes.count, repair->sizes.items, rounded))
        return true;
    for (int way = 0; way < COUNT(ratios); way++)
        for (int size = repair->sizes.count - 1; size >= 0; size--)
            for (int i = 0; i < repair->values.count; i++) {
                int64_t value = repair->values.items[i] * ratios[way][0] / ratios[way][1];
                if (value > 1 && try_sizes(repair, 1, &repair->sizes.items[size], &value))
                    return true;
            }
    return false;
}

static void add_conditions(struct exprs *conditions, struct expr *condition) {
    if (condition->op != OP_AND)
        PUSH(condition->pool->arena, *conditions, condition);
    for (int i = 0; condition->op == OP_AND && i < condition->count && conditions->count < MOST_CONDITIONS; i++)
        add_conditions(conditions, condition->operands[i]);
}

/* Sizes that were chosen apart often do not fit together: one must be half another, or a multiple of 7. Returns
 * whether they now do. */
static bool fit_to_checks(const struct graph *graph, lx_array *typical) {
    struct exprs conditions = {0};
    for (int id = 0; id < graph->nodes.count && conditions.count < MOST_CONDITIONS; id++)
        if (graph->nodes.items[id]->kind == NODE_CHECK && is_known_on_entry(graph->nodes.items[id]->expr))
            add_conditions(&conditions, graph->nodes.items[id]->expr);
    derive(graph, typical);
    for (int round = 0; round < MOST_REPAIRS; round++) {
        struct repair repair = {graph, typical, conditions, first_failure(conditions, typical), .multiple = 1};
        if (repair.failure >= conditions.count || !mend(&repair))
            break;
    }
    return first_failure(conditions, typical) == conditions.count;
}

static lx_array *describe_parameters(const lx_function *function, const struct graph *graph) {
    struct arena *arena = graph->arena;
    lx_array *typical = NEW(arena, lx_array, function->signature.parameter_count);
    for (int i = 0; i < function->signature.parameter_count; i++) {
        const struct node *parameter = graph->parameters.items[i];
        typical[i] = (lx_array){.type = parameter->type, .rank = parameter->shape.count};
        typical[i].flags = parameter->flags & (LX_WEAK | LX_SCALAR);
        typical[i].data = function->examples ? function->examples[i].data : NULL;
        if (!typical[i].data)
            typical[i].data = arena_copy(arena, (int64_t[2]){is_integer(parameter->type) ? TYPICAL_INT : 0}, 16);
    }
    return typical;
}

static void space_out(lx_array *array) {
    for (int axis = array->rank - 2; axis >= 0; axis--)
        array->strides[axis] = (int64_t)((uint64_t)array->strides[axis + 1] * (uint64_t)(array->shape[axis + 1] + GAP));
}

const lx_array *sized_examples(const lx_function *function, const struct sizing *sizing, struct arena *arena) {
    const struct graph *graph = function_graph(function, arena);
    lx_array *sized = describe_parameters(function, graph);
    choose_free_sizes(function, graph, sizing, sized);
    bool fits = fit_to_checks(graph, sized);
    for (int i = 0; sizing->is_spaced && i < graph->parameters.count; i++)
        space_out(&sized[i]);
    return fits && !check_examples(function, sized) ? sized : NULL;
}

const lx_array *typical_examples(const lx_function *function, struct arena *arena) {
    const struct graph *graph = function_graph(function, arena);
    lx_array *typical = describe_parameters(function, graph);
    choose_free_sizes(function, graph, &(struct sizing){0}, typical);
    fit_to_checks(graph, typical);
    return function->examples && check_examples(function, typical) ? function->examples : typical;
}
