/* Expressions. */
#include "base/room.h"
#include "frontend/lx/evaluator.h"

enum { MAX_STEPS = 5 * 1000 * 1000, MAX_DEPTH = 2000 };

void evaluator_spend(struct evaluator *evaluator, wide_int steps) {
    if (steps > MAX_STEPS - evaluator->steps)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED,
                       "unrolling this takes more than the limit of %d steps; use whole-array operations in place of "
                       "long loops",
                       MAX_STEPS);
    evaluator->steps += (int64_t)steps;
}

void evaluator_descend(struct evaluator *evaluator) {
    require_stack();
    evaluator_spend(evaluator, 1);
    if (++evaluator->depth > MAX_DEPTH)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "calls and expressions nest more than %d deep here", MAX_DEPTH);
}

void evaluator_ascend(struct evaluator *evaluator) {
    evaluator->depth--;
}

/* Evaluates the node's operand, and leaves the site at the node. */
static struct object *operand(struct evaluator *evaluator, const struct syntax *node, const struct syntax *part) {
    struct object *object = evaluator_expression(evaluator, part);
    evaluator_point_at(evaluator, node);
    return object;
}

/* The entries of the dict after a `**`. */
static struct objects spread_dict(struct evaluator *evaluator, const struct syntax *stars) {
    const struct object *dict = operand(evaluator, stars, stars->a);
    if (dict->kind != OBJECT_DICT)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "** needs a dict, not a %s", object_type_name(dict));
    return dict->items;
}

static void collect(struct evaluator *evaluator, struct object *container, const struct syntax *item);

/* A comprehension's variables are its own. */
static void collect_loop(struct evaluator *evaluator, struct object *container, const struct syntax *clause) {
    struct objects items = object_items(evaluator, operand(evaluator, clause->b, clause->b));
    struct scope *outer = evaluator->scope;
    evaluator->scope = scope_create(evaluator, outer);
    evaluator->scope->of_comprehension = true;
    for (int i = 0; i < items.count; i++) {
        evaluator_assign(evaluator, clause->a, items.items[i]);
        collect(evaluator, container, clause->c);
    }
    evaluator->scope = outer;
}

/* Adds whatever one item of a display gives. */
static void collect(struct evaluator *evaluator, struct object *container, const struct syntax *item) {
    evaluator_descend(evaluator);
    if (item->kind == SYNTAX_FOR_CLAUSE) {
        collect_loop(evaluator, container, item);
    } else if (item->kind == SYNTAX_IF_CLAUSE) {
        if (object_truth(evaluator, operand(evaluator, item->a, item->a)))
            collect(evaluator, container, item->c);
    } else if (item->kind == SYNTAX_STAR) {
        object_append(evaluator, container, object_items(evaluator, operand(evaluator, item, item->a)));
    } else if (item->kind == SYNTAX_DOUBLE_STAR) {
        struct objects pairs = spread_dict(evaluator, item);
        for (int i = 0; i < pairs.count; i++)
            object_set(evaluator, container, pairs.items[i]->items.items[0], pairs.items[i]->items.items[1]);
    } else if (item->kind == SYNTAX_PAIR) {
        struct object *key = evaluator_expression(evaluator, item->items.items[0]);
        object_set(evaluator, container, key, evaluator_expression(evaluator, item->items.items[1]));
    } else {
        PUSH(evaluator->arena, container->items, evaluator_expression(evaluator, item));
    }
    evaluator_ascend(evaluator);
}

static struct object *display(struct evaluator *evaluator, enum object_kind kind, const struct syntax *node) {
    struct object *container = object_create(evaluator, (struct object){.kind = kind});
    for (int i = 0; i < node->items.count; i++)
        collect(evaluator, container, node->items.items[i]);
    return container;
}

static struct object *slice(struct evaluator *evaluator, const struct syntax *node) {
    struct object *object = object_create(evaluator, (struct object){.kind = OBJECT_SLICE});
    const struct syntax *bounds[] = {node->a, node->b, node->c};
    for (int i = 0; i < COUNT(bounds); i++)
        PUSH(evaluator->arena, object->items, evaluator_expression(evaluator, bounds[i]));
    return object;
}

static void spread_keywords(struct evaluator *evaluator, struct arguments *arguments, struct objects pairs) {
    for (int i = 0; i < pairs.count; i++) {
        struct object **pair = pairs.items[i]->items.items;
        if (pair[0]->kind != OBJECT_STRING)
            EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "keywords must be strings");
        arguments_add(evaluator, arguments, pair[0]->text, pair[1]);
    }
}

static struct arguments arguments_of(struct evaluator *evaluator, const struct syntax *node) {
    struct arguments arguments = {0};
    for (int i = 0; i < node->items.count; i++) {
        const struct syntax *item = node->items.items[i];
        if (item->kind == SYNTAX_STAR) {
            struct objects items = object_items(evaluator, operand(evaluator, item, item->a));
            for (int j = 0; j < items.count; j++)
                arguments_add(evaluator, &arguments, NULL, items.items[j]);
        } else if (item->kind == SYNTAX_DOUBLE_STAR) {
            spread_keywords(evaluator, &arguments, spread_dict(evaluator, item));
        } else if (item->kind == SYNTAX_KEYWORD) {
            arguments_add(evaluator, &arguments, item->text, evaluator_expression(evaluator, item->a));
        } else {
            arguments_add(evaluator, &arguments, NULL, evaluator_expression(evaluator, item));
        }
    }
    evaluator_point_at(evaluator, node);
    return arguments;
}

static struct object *call(struct evaluator *evaluator, const struct syntax *node) {
    struct object *callee = evaluator_expression(evaluator, node->a);
    return object_call(evaluator, callee, arguments_of(evaluator, node));
}

static bool calls_range(struct evaluator *evaluator, const struct syntax *node) {
    const struct object *callee =
        node->kind == SYNTAX_CALL && node->a->kind == SYNTAX_NAME ? evaluator_find(evaluator, node->a->text) : NULL;
    return callee && object_is_range(callee);
}

static struct object *positions(struct evaluator *evaluator, const struct syntax *range) {
    struct arguments bounds = arguments_of(evaluator, range);
    for (int i = 0; i < bounds.values.count; i++)
        bounds.values.items[i] = evaluator_apply(evaluator, "operator.index", bounds.values.items[i], NULL, NULL);
    if (bounds.values.count == 3)
        evaluator_apply(
            evaluator, "lazix.check", bounds.values.items[2],
            object_create(evaluator, (struct object){OBJECT_STRING, .text = "the step of range() cannot be zero"}),
            NULL);
    return evaluator_call_word(evaluator, "np.arange", bounds);
}

struct object *evaluator_index(struct evaluator *evaluator, const struct object *object, const struct syntax *index) {
    bool is_array = object_is_value(object, LX_KIND_ARRAY);
    if (!is_array || index->kind != SYNTAX_TUPLE)
        return is_array && calls_range(evaluator, index) ? positions(evaluator, index)
                                                         : evaluator_expression(evaluator, index);
    struct object *tuple = object_create(evaluator, (struct object){.kind = OBJECT_TUPLE});
    for (int i = 0; i < index->items.count; i++) {
        if (calls_range(evaluator, index->items.items[i]))
            PUSH(evaluator->arena, tuple->items, positions(evaluator, index->items.items[i]));
        else
            collect(evaluator, tuple, index->items.items[i]);
    }
    return tuple;
}

static struct object *subscript(struct evaluator *evaluator, const struct syntax *node, struct object *object) {
    struct object *index = evaluator_index(evaluator, object, node->b);
    evaluator_point_at(evaluator, node);
    return object_get(evaluator, object, index);
}

/* Links that are decided only at run time are joined there, so that `0 <= k < len(x)` needs no branch. */
static struct object *comparison(struct evaluator *evaluator, const struct syntax *node) {
    struct object *left = evaluator_expression(evaluator, node->a), *result = NULL;
    for (int i = 0; i < node->items.count; i++) {
        bool pending = result && object_is_value(result, LX_KIND_NUMBER);
        if (result && !pending && !object_truth(evaluator, result))
            break;
        const struct syntax *link = node->items.items[i];
        struct object *right = operand(evaluator, link, link->b);
        struct object *next = object_operate(evaluator, link->text, left, right);
        result = pending ? object_operate(evaluator, "and_", result, next) : next;
        left = right;
    }
    return result;
}

static struct object *function(struct evaluator *evaluator, const struct syntax *node) {
    struct object *object =
        object_create(evaluator, (struct object){OBJECT_FUNCTION, .definition = node, .scope = evaluator->scope});
    evaluator_spend(evaluator, node->items.count);
    for (int i = 0; i < node->items.count; i++) {
        const struct syntax *fallback = node->items.items[i]->b;
        PUSH(evaluator->arena, object->items, fallback ? evaluator_expression(evaluator, fallback) : NULL);
    }
    return object;
}

static struct object *variable(struct evaluator *evaluator, const char *name) {
    struct object *found = evaluator_find(evaluator, name);
    if (!found)
        EVALUATOR_FAIL(evaluator, LX_VALUE_ERROR, "name '%s' is not defined", name);
    if (found->kind == OBJECT_UNBOUND)
        EVALUATOR_FAIL(evaluator, LX_VALUE_ERROR, "'%s' is a variable of the function, and has no value yet", name);
    if (found->kind == OBJECT_REFUSED)
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "cannot use '%s': %s", name, found->text);
    return found;
}

static struct object *named(struct evaluator *evaluator, const struct syntax *node) {
    struct object *value = evaluator_expression(evaluator, node->a);
    struct scope *scope = evaluator->scope;
    while (scope->of_comprehension)
        scope = scope->outer;
    return *scope_slot(scope, node->text) = value;
}

static struct object *imaginary(struct evaluator *evaluator, double part) {
    lx_array number = {.data = (double[]){0, part}, .type = LX_C128, .flags = LX_WEAK};
    return object_from_value(evaluator, lx_constant(evaluator->graph, &number));
}

/* The expressions that start by evaluating `a`. */
static struct object *operation(struct evaluator *evaluator, const struct syntax *node) {
    struct object *a = operand(evaluator, node, node->a);
    switch (node->kind) {
    case SYNTAX_SUBSCRIPT: return subscript(evaluator, node, a);
    case SYNTAX_ATTRIBUTE: return object_attribute(evaluator, a, node->text);
    case SYNTAX_UNARY: return object_operate(evaluator, node->text, a, NULL);
    case SYNTAX_BINARY: return object_operate(evaluator, node->text, a, operand(evaluator, node, node->b));
    case SYNTAX_NOT: return object_not(evaluator, a);
    case SYNTAX_AND: return object_truth(evaluator, a) ? evaluator_expression(evaluator, node->b) : a;
    case SYNTAX_OR: return object_truth(evaluator, a) ? a : evaluator_expression(evaluator, node->b);
    case SYNTAX_CONDITIONAL: return evaluator_expression(evaluator, object_truth(evaluator, a) ? node->b : node->c);
    default: EVALUATOR_FAIL(evaluator, LX_SYNTAX_ERROR, "this cannot be used here");
    }
}

static struct object *expression(struct evaluator *evaluator, const struct syntax *node) {
    switch (node ? node->kind : SYNTAX_NONE) {
    case SYNTAX_NONE: return object_create(evaluator, (struct object){.kind = OBJECT_NONE});
    case SYNTAX_NAME: return variable(evaluator, node->text);
    case SYNTAX_ELLIPSIS: return object_from_value(evaluator, lx_ellipsis(evaluator->graph));
    case SYNTAX_BOOL: return object_bool(evaluator, node->integer != 0);
    case SYNTAX_INTEGER: return object_integer(evaluator, node->integer);
    case SYNTAX_FLOAT: return object_from_value(evaluator, lx_float(evaluator->graph, node->real));
    case SYNTAX_IMAGINARY: return imaginary(evaluator, node->real);
    case SYNTAX_STRING:
        return object_create(evaluator,
                             (struct object){node->integer ? OBJECT_MESSAGE : OBJECT_STRING, .text = node->text});
    case SYNTAX_TUPLE: return display(evaluator, OBJECT_TUPLE, node);
    case SYNTAX_LIST: return display(evaluator, OBJECT_LIST, node);
    case SYNTAX_DICT: return display(evaluator, OBJECT_DICT, node);
    case SYNTAX_SET: return display(evaluator, OBJECT_SET, node);
    case SYNTAX_REFUSED: return object_create(evaluator, (struct object){OBJECT_REFUSED, .text = node->text});
    case SYNTAX_SLICE: return slice(evaluator, node);
    case SYNTAX_CALL: return call(evaluator, node);
    case SYNTAX_COMPARISON: return comparison(evaluator, node);
    case SYNTAX_NAMED: return named(evaluator, node);
    case SYNTAX_FUNCTION: return function(evaluator, node);
    default: return operation(evaluator, node);
    }
}

struct object *evaluator_expression(struct evaluator *evaluator, const struct syntax *node) {
    if (node)
        evaluator_point_at(evaluator, node);
    evaluator_descend(evaluator);
    struct object *object = expression(evaluator, node);
    evaluator_ascend(evaluator);
    return object;
}
