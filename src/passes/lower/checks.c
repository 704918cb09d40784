/* Checks. An index check waits, in the hope that a kernel which reads every index anyway will make it. Such a kernel
 * only says that something is wrong; a slow exact one then finds the first fault, in program order and C order. */
#include "passes/lower/lowering.h"

/* Each place that can fail repeats the reports of all that are pending. */
enum { MOST_PENDING = 6 };

enum { PLAIN_DEPTH = 5 };

static void add_reports(struct lowering *lowering, struct block *block, int count) {
    for (int i = 0; i < count; i++)
        PUSH(lowering->arena, *block, lowering->pending.items[i].report);
}

void lower_check(struct lowering *lowering, struct node *check) {
    for (int i = 0; i < check->map.count; i++)
        define_values(lowering, check->map.items[i]);
    struct statement *branch = emit(lowering, (struct statement){STATEMENT_IF, .value = expr_not(check->expr)});
    add_reports(lowering, &branch->body, lowering->pending.count);
    block_add(lowering->pool, &branch->body,
              (struct statement){STATEMENT_FAIL, .number = check->number, .text = check->text, .values = check->map});
}

static void **reached_slot(struct lowering *lowering, const struct node *index, const struct expr *size) {
    const void *key[] = {index, size};
    return table_slot(&lowering->reached, key, sizeof key);
}

static int find_pending(const struct lowering *lowering, const struct node *index, const struct expr *size) {
    for (int i = 0; i < lowering->pending.count; i++)
        if (lowering->pending.items[i].node->operands[0] == index && lowering->pending.items[i].node->expr == size)
            return i;
    return -1;
}

static void note(struct lowering *lowering, const struct node *check, const char *fate) {
    const char *place = check->file ? arena_format(lowering->arena, "%s:%d: ", check->file, check->line) : "";
    PUSH(lowering->arena, lowering->program->notes, arena_format(lowering->arena, "%san index check %s", place, fate));
}

/* Whether a node is a few elementwise steps from memory. */
static bool is_plain(const struct lowering *lowering, const struct node *node, int depth) {
    if (state_of(lowering, node)->buffer || !node->count)
        return true;
    bool plain = depth && (node->kind == NODE_APPLY || is_view(node));
    for (int i = 0; plain && i < node->count; i++)
        plain = is_plain(lowering, node->operands[i], depth - 1);
    return plain;
}

static void run_check(struct lowering *lowering, int at) {
    struct node *check = lowering->pending.items[at].node, *index = check->operands[0];
    struct draft draft = draft_create(lowering);
    draft.runs = check->map.items[0];
    draft.conditional = !is_constant(draft.runs); /* it may not run, so it cannot make other checks */
    struct exprs coordinates = draft_loops(&draft, index->shape);
    PUSH(lowering->arena, draft.nest.checks, expr_checked(element(&draft, index, coordinates), check->expr, true));
    PUSH(lowering->arena, draft.fused, check);
    /* Others over the same points go with it, unless they need a kernel of their own first. */
    for (int i = 0; i < lowering->pending.count && !draft.conditional; i++) {
        struct node *other = lowering->pending.items[i].node;
        if (other == check || !is_value(other->map.items[0], true) ||
            !exprs_equal(other->operands[0]->shape, index->shape) ||
            !is_plain(lowering, other->operands[0], PLAIN_DEPTH))
            continue;
        PUSH(lowering->arena, draft.nest.checks,
             expr_checked(element(&draft, other->operands[0], coordinates), other->expr, true));
        PUSH(lowering->arena, draft.fused, other);
    }
    draft_launch(&draft, "checks indices");
}

void run_pending_checks(struct lowering *lowering) {
    while (lowering->pending.count)
        run_check(lowering, lowering->pending.count - 1);
}

void run_checks_before(struct lowering *lowering, const struct node *node) {
    for (int at = lowering->pending.count - 1; at >= 0; at--) {
        if (lowering->pending.items[at].node->operands[0]->id >= node->id)
            continue;
        run_check(lowering, at);
        at = lowering->pending.count;
    }
}

/* Narrow indices, such as bytes into a table of 256, can be in range by their type alone. */
static bool cannot_fail(struct lowering *lowering, struct expr *checked) {
    if (checked->op != OP_CHECKED)
        return true;
    struct expr *index = checked->operands[0], *size = checked->operands[1], *zero = expr_int(size->pool, 0);
    if (index->op == OP_REMAINDER && !(index->operands[1]->uses & (USES_VARIABLE | USES_LOAD)) &&
        speculate(lowering->speculation,
                  expr_and(expr_less(zero, index->operands[1]), expr_less_equal(index->operands[1], size))))
        return true;
    if (index->op == OP_VARIABLE)
        return speculate(lowering->speculation, expr_less_equal(extent_of(index), size));
    int64_t reach = index->low < -index->high - 1 ? -(index->low + 1) : index->high;
    return reach <= UINT16_MAX && speculate(lowering->speculation, expr_less(expr_offset(zero, reach), size));
}

void lower_index_check(struct lowering *lowering, struct node *check) {
    struct node *index = check->operands[0];
    *reached_slot(lowering, index, check->expr) = check;
    int earlier = find_pending(lowering, index, check->expr);
    if (earlier >= 0 || lowering->pending.count == MOST_PENDING)
        run_check(lowering, earlier < 0 ? 0 : earlier);
    struct draft draft = draft_create(lowering);
    draft.trusting = draft.nest.exact = true;
    draft.runs = check->map.items[0];
    struct expr *value = element(&draft, index, draft_loops(&draft, index->shape));
    struct expr *checked = expr_checked(value, check->expr, true);
    if (cannot_fail(lowering, checked))
        return note(lowering, check, "is dropped, since it cannot fail");
    struct buffer *found = allocate(lowering, index->type, (struct exprs){0}, NULL);
    draft_store(&draft, found, found->shape, value);
    PUSH(lowering->arena, draft.nest.checks, checked);
    struct statement launch = draft_finish(&draft, "finds the first bad index, on failure only");
    struct exprs values = exprs_create(lowering->pool, 2);
    values.items[0] = expr_cast(expr_load_at(lowering->pool, found, found->shape), LX_I64);
    values.items[1] = check->expr;
    block_add(lowering->pool, &launch.body,
              (struct statement){STATEMENT_FAIL, .number = LX_INDEX_ERROR, .text = check->text, .values = values});
    struct block holder = {0};
    struct statement *report =
        block_add(lowering->pool, &holder, (struct statement){STATEMENT_IF, .value = launch.value});
    launch.value = expr_bool(lowering->pool, true);
    block_add(lowering->pool, &report->body, launch);
    if (lowering->speculation->plan->deferred) /* no kernel can tell the host to look for a fault */
        PUSH(lowering->arena, *lowering->block, report);
    else
        PUSH(lowering->arena, lowering->pending, (struct check){check, report});
}

/* Whether the kernel is sure to evaluate every element of the index. */
static bool covers(const struct draft *draft, const struct node *index, struct exprs coordinates) {
    int covered = 0;
    for (int axis = 0; axis < coordinates.count; axis++)
        covered += is_value(index->shape.items[axis], 1) ||
                   (coordinates.items[axis] == draft->part && index->shape.items[axis] == draft->whole);
    for (int i = 0; i < draft->nest.loops.count; i++) {
        struct expr *variable = draft->nest.loops.items[i].variable;
        int axis = 0;
        while (axis < coordinates.count && coordinates.items[axis] != variable)
            axis++;
        covered += axis < coordinates.count && extent_of(variable) == index->shape.items[axis];
    }
    return !draft->conditional && covered == coordinates.count;
}

struct expr *checked_index(struct draft *draft, struct node *index, struct exprs coordinates, struct expr *size) {
    struct lowering *lowering = draft->lowering;
    struct expr *value = element(draft, index, coordinates);
    int at = draft->trusting ? -1 : find_pending(lowering, index, size);
    if (at >= 0 && covers(draft, index, coordinates)) {
        struct expr *checked = expr_checked(value, size, true);
        PUSH(lowering->arena, draft->nest.checks, checked);
        PUSH(lowering->arena, draft->fused, lowering->pending.items[at].node);
        return checked;
    }
    if (at >= 0)
        run_check(lowering, at);
    else if (!draft->trusting && value->uses & USES_LOAD && !*reached_slot(lowering, index, size))
        run_checks_before(lowering, index); /* it is in range by construction, perhaps from indices that await theirs */
    return expr_checked(value, size, false);
}

void settle_checks(struct draft *draft, struct statement *launch) {
    struct lowering *lowering = draft->lowering;
    int reports = 0, kept = 0;
    bool fused[MOST_PENDING] = {0};
    for (int at = 0; at < lowering->pending.count; at++)
        for (int i = 0; i < draft->fused.count; i++)
            if (draft->fused.items[i] == lowering->pending.items[at].node)
                fused[at] = true, reports = at + 1;
    add_reports(lowering, &launch->body, reports);
    if (draft->is_first_part)
        return;
    struct check *old =
        arena_copy(lowering->arena, lowering->pending.items, sizeof *old * (size_t)lowering->pending.count);
    int count = lowering->pending.count;
    lowering->pending.count = 0;
    for (; kept < count; kept++) {
        if (fused[kept])
            note(lowering, old[kept].node,
                 draft->nest.stores.count ? "is fused into a kernel" : "has a kernel of its own");
        else
            PUSH(lowering->arena, lowering->pending, old[kept]);
    }
}
