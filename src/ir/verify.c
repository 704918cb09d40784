#include "ir/verify.h"

#include "ir/print.h"
#include "ir/syntax.h"

#define REQUIRE(condition, fault)                                                                                      \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return fault;                                                                                              \
    } while (0)

static bool is_defined_for(enum op op, lx_type type) {
    switch (op) {
    case OP_DIVIDE: return is_float(type) || is_complex(type);
    case OP_FLOOR_DIVIDE:
    case OP_MODULO: return !is_complex(type);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_NOT: return type == LX_BOOL || is_integer(type);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_POPCOUNT: return is_integer(type);
    case OP_REAL:
    case OP_IMAG: return is_complex(type);
    default: return op < OP_SQRT || is_float(type);
    }
}

const char *op_fault(enum op op, lx_type type, int count, const lx_type *operands) {
    REQUIRE(op > OP_NONE && op < OP_CONSTANT, "the operation is not elementwise");
    REQUIRE(count > 0 && count == ops[op].operands, "the operation takes another number of operands");
    lx_type from = operands[count - 1];
    REQUIRE(op != OP_SELECT || operands[0] == LX_BOOL, "the condition must be a bool");
    REQUIRE(count < 2 || operands[count - 2] == from, "the operands must have one type");
    REQUIRE(is_defined_for(op, from), "the operation is not defined for this type");
    bool gives = type == implied_type(op, from);
    if (op == OP_CAST)
        gives = true;
    else if (op == OP_BITCAST)
        gives = types[type].size == types[from].size && !is_complex(type) && !is_complex(from);
    else if (op == OP_COMPLEX)
        gives = is_complex(type) && part_type(type) == from;
    else if (is_complex(from) && (op == OP_REAL || op == OP_IMAG || op == OP_ABS))
        gives = type == part_type(from);
    return gives ? NULL : "the operation does not give this type";
}

static bool combines(enum op op, lx_type type) {
    return !op_fault(op, type, 2, (lx_type[]){type, type});
}

static bool reduces(enum op op, lx_type type) {
    return (op == OP_ADD || op == OP_MULTIPLY || (op >= OP_MIN && op <= OP_XOR)) && combines(op, type);
}

static bool is_a(const struct node *node, lx_type type, int rank) {
    return node->type == type && node->shape.count == rank;
}

static bool has_only_axes(struct expr *part, void *closure) {
    int64_t *axes = closure;
    if (part->op == OP_VARIABLE && part->value >= *axes)
        *axes = -1;
    return *axes >= 0 && part->uses & USES_VARIABLE;
}

static bool is_over(struct expr *expr, int64_t axes) {
    if (expr && expr->uses & USES_VARIABLE)
        expr_visit(expr, has_only_axes, &axes);
    return expr && axes >= 0 && !(expr->uses & USES_LOAD);
}

static bool are_integers_over(struct exprs list, int axes) {
    for (int i = 0; i < list.count; i++)
        if (!is_over(list.items[i], axes) || list.items[i]->type != LX_I64)
            return false;
    return true;
}

static const char *common_fault(const struct graph *graph, const struct node *node) {
    REQUIRE(node->kind < NODE_KIND_COUNT && node->type < LX_TYPE_COUNT, "unknown kind or type");
    const struct kind_syntax *syntax = &kind_syntax[node->kind];
    REQUIRE(node->count >= syntax->fewest && node->count <= syntax->most, "wrong number of operands");
    for (int i = 0; i < node->count; i++) {
        const struct node *operand = node->operands[i];
        REQUIRE(operand && operand->id < graph->nodes.count && graph->nodes.items[operand->id] == operand,
                "an operand is not in this graph");
        REQUIRE(!is_root(operand), "an operand has no value");
    }
    REQUIRE(node->shape.count <= LX_MAX_RANK && node->frame.count <= LX_MAX_RANK, "too many axes");
    REQUIRE(are_integers_over(node->shape, 0) && are_integers_over(node->frame, 0),
            "a size must be an i64 that mentions no axis");
    REQUIRE(node->expr ? syntax->expr != NULL : !syntax->expr || node->kind == NODE_RESULT,
            "an expression is missing, or has no meaning here");
    REQUIRE(!node->expr || is_over(node->expr, expr_has_axes(node) ? node->shape.count : 0),
            "the expression mentions an axis that is not there");
    for (int i = 0; i < node->map.count; i++)
        REQUIRE(is_over(node->map.items[i], map_axes(node).count), "the map mentions an axis that is not there");
    return NULL;
}

static const char *leaf_fault(const struct graph *graph, const struct node *node) {
    if (node->kind == NODE_PARAMETER) {
        REQUIRE(node->number >= 0 && node->number <= graph->parameters.count, "parameters must come in order");
        REQUIRE(!(node->flags & (LX_WEAK | LX_SCALAR)) || !node->shape.count, "a number has no axes");
    }
    for (int axis = 0; axis < node->shape.count; axis++) {
        const struct expr *size = node->shape.items[axis];
        REQUIRE(node->kind != NODE_CONSTANT || (is_constant(size) && size->value >= 0), "its sizes must be constant");
        REQUIRE(node->kind != NODE_PARAMETER || is_known_on_entry(size), "its sizes must be known on entry");
    }
    if (node->kind == NODE_INDEX)
        REQUIRE(node->type == node->expr->type && (node->type == LX_I64 || node->type == LX_BOOL),
                "it must be an i64 or a bool, like its expression");
    return NULL;
}

static bool is_permutation(struct exprs map) {
    uint64_t seen = 0;
    for (int i = 0; i < map.count; i++) {
        if (!is_constant(map.items[i]) || map.items[i]->value < 0 || map.items[i]->value >= map.count)
            return false;
        seen |= (uint64_t)1 << map.items[i]->value;
    }
    return __builtin_popcountll(seen) == map.count;
}

static const char *apply_fault(const struct node *node) {
    lx_type operands[3] = {0};
    for (int i = 0; i < node->count; i++) {
        operands[i] = node->operands[i]->type;
        REQUIRE(node->operands[i]->shape.count <= node->shape.count, "an operand has more axes than the result");
    }
    return op_fault(node->op, node->type, node->count, operands);
}

/* Gathers and puts. `indexed` is the rank of what the indices select from. */
static const char *indices_fault(const struct node *node, int indices, int indexed) {
    REQUIRE(indices <= indexed, "more indices than axes");
    int rank = 0;
    for (int i = 1; i <= indices; i++) {
        REQUIRE(is_integer(node->operands[i]->type), "an index must be an integer");
        rank = node->operands[i]->shape.count > rank ? node->operands[i]->shape.count : rank;
    }
    rank += indexed - indices;
    REQUIRE(rank <= (node->kind == NODE_GATHER ? node->shape.count : LX_MAX_RANK), "the indices have too many axes");
    REQUIRE(node->kind == NODE_GATHER || node->operands[indices + 1]->shape.count <= rank,
            "the value has too many axes");
    return NULL;
}

/* Nodes that have the type of their first operand. */
static const char *movement_fault(const struct node *node) {
    const struct node *source = node->operands[0], *last = node->operands[node->count - 1];
    int rank = node->shape.count;
    REQUIRE(node->type == source->type, "it must have the type of its first operand");
    if (node->kind == NODE_GATHER)
        return indices_fault(node, node->count - 1, source->shape.count);
    REQUIRE(node->kind == NODE_VIEW || rank == source->shape.count, "it must have the rank of its first operand");
    if (node->kind == NODE_REFUSE || node->kind == NODE_RELOAD)
        return node->kind == NODE_REFUSE && !node->text ? "the message is missing" : NULL;
    REQUIRE(node->type == last->type, "it must have the type of its last operand");
    if (node->kind == NODE_PIECEWISE || node->kind == NODE_CHOOSE) {
        REQUIRE(rank == last->shape.count, "it must have the rank of its last operand");
        return node->expr->type == LX_BOOL ? NULL : "the condition must be a bool";
    }
    REQUIRE(node->map.count == source->shape.count && are_integers_over(node->map, LX_MAX_RANK),
            "the map needs one i64 for each axis of the first operand");
    REQUIRE(node->kind != NODE_TRANSPOSE || is_permutation(node->map), "the map must name each axis once");
    REQUIRE(node->kind != NODE_SET_VALUE || map_axes(node).count == last->shape.count,
            "the frame must have the rank of the value");
    if (node->kind != NODE_INDEX_PUT)
        return NULL;
    REQUIRE(node->op == OP_NONE || combines(node->op, node->type), "the operation cannot combine these elements");
    return indices_fault(node, node->count - 2, node->frame.count);
}

static const char *collective_fault(const struct node *node) {
    const struct node *source = node->operands[0], *last = node->operands[node->count - 1];
    int rank = source->shape.count;
    bool valid;
    switch (node->kind) {
    case NODE_REDUCE:
        valid = reduces(node->op, node->type) && node->number >= 0 && is_a(node, source->type, rank - node->number);
        break;
    case NODE_SEGMENT_REDUCE:
        valid = combines(node->op, node->type) && rank && is_a(node, source->type, rank) &&
                is_a(node->operands[1], LX_I64, 1) && is_a(last, LX_I64, 1);
        break;
    case NODE_SCAN:
        valid = combines(node->op, node->type) && node->number >= 0 && node->number < rank &&
                is_a(node, source->type, rank);
        break;
    case NODE_SEGMENT_SCAN:
        valid = combines(node->op, node->type) && node->number >= 0 && rank && is_a(node, source->type, rank) &&
                is_a(last, LX_BOOL, 1);
        break;
    case NODE_COUNT: valid = is_a(source, LX_BOOL, 1) && is_a(node, LX_I64, 0); break;
    case NODE_NONZERO: valid = is_a(source, LX_BOOL, 1) && is_a(node, LX_I64, 1); break;
    case NODE_SEGMENTS: valid = is_a(source, LX_I64, 1) && is_a(node, LX_I64, 1); break;
    case NODE_WITHIN:
        valid = is_a(node, LX_I64, rank) && is_a(source, LX_I64, rank) && is_a(node->operands[1], LX_I64, rank) &&
                is_a(last, LX_I64, 1);
        break;
    case NODE_SEARCH: valid = is_a(source, last->type, 1) && is_a(node, LX_I64, last->shape.count); break;
    default:
        valid = rank && is_a(node, node->flags & SORT_POSITIONS ? LX_I64 : source->type, rank) &&
                (!node->map.count || (node->map.count == 2 && are_integers_over(node->map, 0)));
    }
    return valid ? NULL : "its operation, type, rank or axis does not suit its operands";
}

static const char *root_fault(const struct graph *graph, const struct node *node) {
    switch (node->kind) {
    case NODE_GUARD:
        REQUIRE(node->expr->type == LX_BOOL && is_known_on_entry(node->expr), "it needs a bool known on entry");
        break;
    case NODE_CHECK:
        REQUIRE(node->expr->type == LX_BOOL && node->text, "it needs a condition and a message");
        REQUIRE(node->number > LX_OK && node->number <= LX_MISMATCH, "unknown status");
        break;
    case NODE_CHECK_INDEX:
        REQUIRE(is_integer(node->operands[0]->type), "an index must be an integer");
        REQUIRE(node->expr->type == LX_I64 && node->text && node->map.count == 1 && node->map.items[0]->type == LX_BOOL,
                "it needs a size, a condition and a message");
        break;
    case NODE_UPDATE:
        REQUIRE(node->number >= 0 && node->number < graph->parameters.count, "no such parameter");
        REQUIRE(is_a(graph->parameters.items[node->number], node->operands[0]->type, node->operands[0]->shape.count),
                "the operand must have the type and rank of the parameter");
        break;
    default:
        REQUIRE(is_a(node->operands[0], node->type, node->shape.count), "it must have the type and rank of its value");
        REQUIRE(!(node->flags & (LX_WEAK | LX_SCALAR)) || !node->shape.count, "a number has no axes");
        REQUIRE(node->count == 1 || (node->expr && node->expr->type == LX_BOOL &&
                                     node->map.count == node->shape.count + 1 && are_integers_over(node->map, 0)),
                "a shared result needs a condition, an offset and strides");
    }
    return NULL;
}

const char *node_fault(const struct graph *graph, const struct node *node) {
    const char *fault = common_fault(graph, node);
    if (fault)
        return fault;
    if (is_root(node))
        return root_fault(graph, node);
    if (node->kind <= NODE_INDEX)
        return leaf_fault(graph, node);
    if (node->kind == NODE_APPLY)
        return apply_fault(node);
    return node->kind < NODE_REDUCE ? movement_fault(node) : collective_fault(node);
}

void graph_verify(const struct graph *graph) {
    for (int i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        const char *fault = node->id == i ? node_fault(graph, node) : "its number is not its place";
        for (int k = 0; !fault && k < node->count; k++)
            if (node->operands[k]->id >= i)
                fault = "an operand comes after it";
        if (fault) {
            struct text line = {.arena = graph->arena};
            struct printer printer = printer_create(graph->arena, graph, NULL);
            node_print(&printer, &line, node);
            fail(LX_INTERNAL_ERROR, "invalid graph: %s: %s", fault, line.chars);
        }
    }
}
