/* np.einsum, for all but matrix products: transposes, diagonals, traces, and sums of broadcast products. */
#include "frontend/words/prelude.h"

#include <string.h>

/* A label is a letter. The axes under an ellipsis are labelled 0, 1, ... from the last. */
enum { LABELS = 128 };

struct labels {
    int count;
    unsigned char items[LX_MAX_RANK];
};

static void add_label(struct labels *labels, int label) {
    require_rank(labels->count + 1);
    labels->items[labels->count++] = (unsigned char)label;
}

static int place_of(const struct labels *labels, int label) {
    const unsigned char *found = memchr(labels->items, label, (size_t)labels->count);
    return found ? (int)(found - labels->items) : -1;
}

static bool is_letter(int label) {
    return (label | 0x20) >= 'a' && (label | 0x20) <= 'z';
}

/* Reads as far as a comma or an arrow. An ellipsis stands for so many axes. */
static struct labels read_labels(const char **text, int hidden) {
    struct labels labels = {0};
    for (bool seen_ellipsis = false; **text && **text != ',' && **text != '-'; ++*text) {
        if (strncmp(*text, "...", 3) == 0 && !seen_ellipsis) {
            for (int axis = hidden - 1; axis >= 0; axis--)
                add_label(&labels, axis);
            seen_ellipsis = true;
            *text += 2;
        } else if (is_letter(**text)) {
            add_label(&labels, **text);
        } else if (**text != ' ') {
            fail(LX_VALUE_ERROR, "the subscripts of einsum are letters, with at most one '...' for each operand");
        }
    }
    return labels;
}

static struct labels operand_labels(const char **text, int rank, int operand) {
    const char *start = *text;
    struct labels labels = read_labels(text, rank - read_labels(&start, 0).count);
    if (labels.count != rank)
        fail(LX_VALUE_ERROR, "operand %d of einsum has %d dimensions, but %d subscripts", operand, rank, labels.count);
    return labels;
}

/* Without an arrow, the result has the axes of the ellipsis, and then the letters that are used once. */
static struct labels result_labels(const char *text, const int uses[LABELS]) {
    int hidden = 0;
    while (uses[hidden])
        hidden++;
    bool is_given = *text;
    text = !is_given ? "..." : text[1] == '>' ? text + 2 : text;
    struct labels labels = read_labels(&text, hidden);
    for (int label = 'A'; !is_given && label < LABELS; label++)
        if (uses[label] == 1)
            add_label(&labels, label);
    bool is_valid = !*text && (!hidden || place_of(&labels, 0) >= 0);
    for (int axis = 0; axis < labels.count; axis++)
        is_valid &= uses[labels.items[axis]] && place_of(&labels, labels.items[axis]) == axis;
    if (!is_valid)
        fail(LX_VALUE_ERROR, "after '->' come distinct subscripts of the operands, and any '...' that they have");
    return labels;
}

/* A view with one axis for each of `all`: of size 1 if the operand lacks that label, and a diagonal if it repeats it.
 */
static lx_value *aligned(lx_value *array, const struct labels *own, const struct labels *all) {
    lx_graph *builder = array->builder;
    struct exprs shape = exprs_create(builder->pool, all->count), map = exprs_create(builder->pool, own->count);
    for (int axis = 0; axis < all->count; axis++) {
        int source = place_of(own, all->items[axis]);
        shape.items[axis] = source < 0 ? fixed(builder, 1) : size_along(array, source);
    }
    for (int source = 0; source < own->count; source++) {
        int axis = place_of(all, own->items[source]);
        require_that(builder, expr_equal(size_along(array, source), shape.items[axis]), LX_VALUE_ERROR,
                     "the axes that share a subscript differ in size, in shape %S", array->shape);
        map.items[source] = axis_variable(axis, shape.items[axis]);
    }
    lx_value *view = view_of(array, shape, map);
    view->permuted = true;
    return view;
}

struct equation {
    struct labels *operands, result;
    struct labels product; /* where there is a sum, those of the widest operand, whose order suits its memory */
};

static struct equation read_equation(const char *text, const lx_value *operands) {
    struct labels *labels = NEW(&operands->builder->arena, struct labels, operands->count);
    const struct labels *widest = labels;
    int uses[LABELS] = {0};
    for (int i = 0; i < operands->count; i++) {
        labels[i] = operand_labels(&text, rank_of(operands->items[i]), i);
        for (int axis = 0; axis < labels[i].count; axis++)
            uses[labels[i].items[axis]]++;
        widest = labels[i].count > widest->count ? &labels[i] : widest;
        if ((*text == ',') != (i + 1 < operands->count))
            fail(LX_VALUE_ERROR, "einsum needs one list of subscripts for each of its %d operands", operands->count);
        text += *text == ',';
    }
    struct equation equation = {labels, result_labels(text, uses), {0}};
    for (int axis = 0; axis < widest->count; axis++)
        if (place_of(widest, widest->items[axis]) == axis)
            add_label(&equation.product, widest->items[axis]);
    bool has_sum = false, is_wider = false;
    for (int label = 0; label < LABELS; label++) {
        has_sum |= uses[label] && place_of(&equation.result, label) < 0;
        is_wider |= uses[label] && place_of(widest, label) < 0;
    }
    if (has_sum && is_wider)
        fail(LX_UNSUPPORTED, "this einsum is a matrix product; do it outside this function");
    equation.product = has_sum ? equation.product : equation.result;
    return equation;
}

static lx_value *einsum(const struct call *call) {
    lx_graph *builder = call->builder;
    if (call->at[0]->kind != LX_KIND_STRING || call->at[1]->count == 0)
        fail(LX_UNSUPPORTED, "einsum takes a string of subscripts, and then its operands");
    lx_value *operands = make_sequence(builder, LX_KIND_LIST, call->at[1]->count, NULL);
    for (int i = 0; i < operands->count; i++)
        operands->items[i] = as_array(call->at[1]->items[i]);
    struct equation equation = read_equation(call->at[0]->string, operands);
    struct labels kept = {0};
    uint64_t summed = 0;
    for (int axis = 0; axis < equation.product.count; axis++) {
        if (place_of(&equation.result, equation.product.items[axis]) < 0)
            summed |= axis_bit(axis);
        else
            add_label(&kept, equation.product.items[axis]);
    }
    lx_type type = common_type(operands->count, operands->items);
    lx_value *product = aligned(operands->items[0], equation.operands, &equation.product);
    if (operands->count == 1 && !summed)
        return scalar_if_rank_zero(product);
    product = as_type(product, is_narrow_float(type) ? LX_F32 : type);
    for (int i = 1; i < operands->count; i++)
        product =
            apply_ufunc(UFUNC_multiply, product, aligned(operands->items[i], &equation.operands[i], &equation.product));
    lx_value *total = copy_of(aligned(as_type(reduce_axes(OP_ADD, product, summed), type), &kept, &equation.result));
    total->storage->c_order = expr_bool(builder->pool, false);
    return scalar_if_rank_zero(total);
}

static const struct word words[] = {
    ROW("np.einsum", "subscripts, *operands, out=None, optimize=False", einsum),
};
SECTION(einsum);
