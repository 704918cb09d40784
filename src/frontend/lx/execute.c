/* Statements. */
#include "frontend/lx/evaluator.h"

static void unpack(struct evaluator *evaluator, const struct syntax *targets, struct object *value) {
    int count = targets->items.count, star = -1;
    for (int i = 0; i < count; i++)
        if (targets->items.items[i]->kind == SYNTAX_STAR)
            star = i;
    struct object copy = {.kind = OBJECT_TUPLE}; /* a target may be an item of the list that is unpacked */
    object_append(evaluator, &copy, object_items(evaluator, value));
    int extra = copy.items.count - count;
    if (star < 0 ? extra != 0 : extra < -1)
        EVALUATOR_FAIL(evaluator, LX_VALUE_ERROR, "cannot unpack %d values into %d targets", copy.items.count, count);
    for (int i = 0; i < count; i++) {
        if (i != star) {
            evaluator_assign(evaluator, targets->items.items[i], copy.items.items[i > star ? i + extra : i]);
            continue;
        }
        struct object *rest = object_create(evaluator, (struct object){.kind = OBJECT_LIST});
        if (extra >= 0)
            object_append(evaluator, rest, (struct objects){extra + 1, copy.items.items + i});
        evaluator_assign(evaluator, targets->items.items[i]->a, rest);
    }
}

/* The object and index that a subscript stores to. An attribute that is a view is one too. */
static void place(struct evaluator *evaluator, const struct syntax *target, struct object **object,
                  struct object **index) {
    if (target->kind == SYNTAX_SUBSCRIPT) {
        *object = evaluator_expression(evaluator, target->a);
        *index = evaluator_index(evaluator, *object, target->b);
    } else if (same_text(target->text, "real") || same_text(target->text, "imag") || same_text(target->text, "flat")) {
        *object = evaluator_expression(evaluator, target);
        *index = object_from_value(evaluator, lx_ellipsis(evaluator->graph));
    } else {
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "the attribute '%s' cannot be assigned to; %s", target->text,
                       same_text(target->text, "shape") ? "use x = x.reshape(...)" : "only real, imag and flat can");
    }
    evaluator_point_at(evaluator, target);
}

void evaluator_assign(struct evaluator *evaluator, const struct syntax *target, struct object *value) {
    evaluator_point_at(evaluator, target);
    if (target->kind == SYNTAX_NAME && !value) {
        scope_unbind(evaluator->scope, target->text);
    } else if (target->kind == SYNTAX_NAME) {
        *scope_slot(evaluator->scope, target->text) = value;
    } else if (target->kind == SYNTAX_SUBSCRIPT || target->kind == SYNTAX_ATTRIBUTE) {
        struct object *object, *index;
        place(evaluator, target, &object, &index);
        object_set(evaluator, object, index, value);
    } else if (target->kind == SYNTAX_STAR) {
        EVALUATOR_FAIL(evaluator, LX_SYNTAX_ERROR, "a starred target cannot be deleted");
    } else if (value) {
        unpack(evaluator, target, value);
    } else {
        for (int i = 0; i < target->items.count; i++)
            evaluator_assign(evaluator, target->items.items[i], NULL);
    }
}

static void assign_all(struct evaluator *evaluator, const struct syntax *node) {
    struct object *value = evaluator_expression(evaluator, node->a);
    for (int i = 0; i < node->items.count; i++)
        evaluator_assign(evaluator, node->items.items[i], value);
}

static void augment(struct evaluator *evaluator, const struct syntax *node) {
    struct object *object = NULL, *index = NULL;
    evaluator_point_at(evaluator, node->a);
    if (node->a->kind != SYNTAX_NAME)
        place(evaluator, node->a, &object, &index);
    struct object *old = object ? object_get(evaluator, object, index) : evaluator_expression(evaluator, node->a);
    struct object *operand = evaluator_expression(evaluator, node->b);
    evaluator_point_at(evaluator, node);
    struct object *value = object_operate_in_place(evaluator, node->text, old, operand);
    evaluator_point_at(evaluator, node->a);
    if (object)
        object_set(evaluator, object, index, value);
    else
        evaluator_assign(evaluator, node->a, value);
}

static bool holds(struct evaluator *evaluator, const struct syntax *condition) {
    struct object *value = evaluator_expression(evaluator, condition);
    evaluator_point_at(evaluator, condition);
    return object_truth(evaluator, value);
}

static enum flow loop(struct evaluator *evaluator, const struct syntax *node) {
    struct objects fixed = {0}, *items = &fixed;
    if (node->kind == SYNTAX_FOR) {
        struct object *iterable = evaluator_expression(evaluator, node->a);
        evaluator_point_at(evaluator, node->a);
        fixed = object_items(evaluator, iterable);
        items = iterable->kind == OBJECT_LIST ? &iterable->items : items; /* the body may change a list */
    }
    for (int i = 0; node->kind == SYNTAX_FOR ? i < items->count : holds(evaluator, node->a); i++) {
        if (node->kind == SYNTAX_FOR)
            evaluator_assign(evaluator, node->items.items[0], items->items[i]);
        enum flow flow = evaluator_statement(evaluator, node->b);
        if (flow == FLOW_BREAK || flow == FLOW_RETURN)
            return flow == FLOW_BREAK ? FLOW_NEXT : flow;
    }
    return node->c ? evaluator_statement(evaluator, node->c) : FLOW_NEXT;
}

/* A message is quoted and not evaluated, since it may format values that exist only at run time. */
static const char *quote(struct evaluator *evaluator, const struct syntax *node) {
    enum { LONGEST = 400 };
    const char *text = node->kind == SYNTAX_STRING ? node->text : evaluator->source->text + node->begin;
    int length = node->kind == SYNTAX_STRING || node->end - node->begin > LONGEST ? LONGEST : node->end - node->begin;
    return arena_format(evaluator->arena, "%.*s", length, text);
}

/* A condition that is not known yet becomes a check in the graph, so that the graph serves all sizes. */
static void require(struct evaluator *evaluator, const struct syntax *condition, const struct syntax *message) {
    if (condition->kind == SYNTAX_AND) {
        evaluator_descend(evaluator);
        require(evaluator, condition->a, message);
        require(evaluator, condition->b, message);
        evaluator_ascend(evaluator);
        return;
    }
    struct object *value = evaluator_expression(evaluator, condition);
    evaluator_point_at(evaluator, condition);
    value = object_condition(evaluator, value);
    if (value->kind == OBJECT_BOOL && value->integer)
        return;
    const char *text = message ? quote(evaluator, message)
                               : arena_format(evaluator->arena, "assertion failed: %s", quote(evaluator, condition));
    if (value->kind == OBJECT_BOOL)
        EVALUATOR_FAIL(evaluator, LX_VALUE_ERROR, "%s", text);
    evaluator_apply(evaluator, "lazix.check", value,
                    object_create(evaluator, (struct object){OBJECT_STRING, .text = text}), NULL);
}

_Noreturn static void raise_error(struct evaluator *evaluator, const struct syntax *error) {
    const struct syntax *class = error->kind == SYNTAX_CALL ? error->a : error;
    const char *name = class->kind == SYNTAX_NAME ? class->text : "";
    lx_status status = same_text(name, "IndexError")  ? LX_INDEX_ERROR
                       : same_text(name, "TypeError") ? LX_TYPE_ERROR
                                                      : LX_VALUE_ERROR;
    bool has_message = error->kind == SYNTAX_CALL && error->items.count == 1;
    EVALUATOR_FAIL(evaluator, status, "%s", quote(evaluator, has_message ? error->items.items[0] : error));
}

/* lazix never warns of a floating-point error, so the np.errstate that silences one has nothing to do. */
static void enter_context(struct evaluator *evaluator, const struct syntax *context) {
    const struct object *entered = evaluator_expression(evaluator, context);
    evaluator_point_at(evaluator, context);
    if (entered != *scope_slot(evaluator->prelude, "np__errstate"))
        EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "the only context for 'with' is np.errstate");
}

static enum flow statement(struct evaluator *evaluator, const struct syntax *node) {
    enum flow flow = FLOW_NEXT;
    switch (node->kind) {
    case SYNTAX_ASSIGN: assign_all(evaluator, node); break;
    case SYNTAX_AUGMENTED: augment(evaluator, node); break;
    case SYNTAX_DELETE: evaluator_assign(evaluator, node->a, NULL); break;
    case SYNTAX_IMPORT: evaluator_import(evaluator, node); break;
    case SYNTAX_ASSERT: require(evaluator, node->a, node->b); break;
    case SYNTAX_RAISE: raise_error(evaluator, node->a);
    case SYNTAX_REFUSED: EVALUATOR_FAIL(evaluator, LX_UNSUPPORTED, "%s", node->text);
    case SYNTAX_WITH:
        for (int i = 0; i < node->items.count; i++)
            enter_context(evaluator, node->items.items[i]);
        return evaluator_statement(evaluator, node->a);
    case SYNTAX_BREAK: return FLOW_BREAK;
    case SYNTAX_CONTINUE: return FLOW_CONTINUE;
    case SYNTAX_FOR:
    case SYNTAX_WHILE: return loop(evaluator, node);
    case SYNTAX_RETURN:
        evaluator->returned = evaluator_expression(evaluator, node->a);
        evaluator->last_return = node;
        return FLOW_RETURN;
    case SYNTAX_IF: {
        const struct syntax *taken = holds(evaluator, node->a) ? node->b : node->c;
        return taken ? evaluator_statement(evaluator, taken) : FLOW_NEXT;
    }
    default:
        for (int i = 0; i < node->items.count && flow == FLOW_NEXT; i++)
            flow = evaluator_statement(evaluator, node->items.items[i]);
    }
    return flow;
}

enum flow evaluator_statement(struct evaluator *evaluator, const struct syntax *node) {
    if (node->kind != SYNTAX_BLOCK)
        evaluator_point_at(evaluator, node);
    evaluator_descend(evaluator);
    enum flow flow = statement(evaluator, node);
    evaluator_ascend(evaluator);
    return flow;
}
