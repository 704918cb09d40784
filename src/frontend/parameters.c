#include "frontend/parameters.h"

#include "frontend/checks.h"
#include "frontend/convert.h"
#include "frontend/shapes.h"
#include "frontend/storage.h"
#include "ir/refusals.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct annotation {
    lx_type type;
    unsigned flags;
    struct exprs shape;
    LIST(struct size_name) new_names;
};

static void require_descriptor(const lx_array *array) {
    if (!array || (unsigned)array->type >= LX_TYPE_COUNT || array->rank < 0)
        fail(LX_VALUE_ERROR, "an lx_array needs a type and a rank");
    require_rank(array->rank);
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] < 0 || array->shape[axis] > MAX_ELEMENTS)
            fail(LX_VALUE_ERROR, "an array's sizes must lie between 0 and 2^48");
    bool python_type = array->type == LX_BOOL || array->type == LX_I64 || array->type == LX_U64 ||
                       array->type == LX_F64 || array->type == LX_C128;
    if (array->flags & LX_WEAK && (array->rank || !python_type || !array->data))
        fail(LX_VALUE_ERROR, "LX_WEAK is for one bool, i64, u64, f64 or c128");
}

static lx_kind kind_for(unsigned flags, int rank) {
    return rank ? LX_KIND_ARRAY : flags & LX_WEAK ? LX_KIND_NUMBER : flags & LX_SCALAR ? LX_KIND_SCALAR : LX_KIND_ARRAY;
}

static char *copy_elements(char *to, const char *from, const lx_array *array, int axis) {
    size_t size = (size_t)types[array->type].size;
    if (axis == array->rank)
        return (char *)memcpy(to, from, size) + size;
    if (axis == array->rank - 1 && array->strides[axis] == (int64_t)size)
        return (char *)memcpy(to, from, size * (size_t)array->shape[axis]) + size * (size_t)array->shape[axis];
    for (int64_t i = 0; i < array->shape[axis]; i++)
        to = copy_elements(to, from + i * array->strides[axis], array, axis + 1);
    return to;
}

static bool is_in_c_order(const lx_array *array) {
    lx_array packed = lx_array_of(array->data, array->type, array->rank, array->shape);
    return !memcmp(packed.strides, array->strides, sizeof *array->strides * (size_t)array->rank);
}

lx_value *make_constant(lx_graph *builder, const lx_array *array) {
    require_descriptor(array);
    if (array->device != LX_CPU)
        fail(LX_UNSUPPORTED, "a constant must be in the host's memory; pass it as an argument");
    if (array->flags & LX_WEAK && !is_float(array->type) && !is_complex(array->type)) {
        uint64_t bits = 0;
        memcpy(&bits, array->data, (size_t)types[array->type].size);
        return array->type == LX_BOOL ? make_bool(builder, bits)
                                      : make_int(builder, array->type == LX_I64 ? (wide_int)(int64_t)bits : bits);
    }
    struct exprs shape = exprs_create(builder->pool, array->rank);
    for (int axis = 0; axis < array->rank; axis++)
        shape.items[axis] = fixed(builder, array->shape[axis]);
    require_elements(builder, shape);
    size_t count = (size_t)exprs_product(builder->pool, shape)->value;
    if (count && !array->data)
        fail(LX_VALUE_ERROR, "a constant's data cannot be NULL");
    struct arena *scratch = arena_within(&builder->arena);
    char *data = array->data;
    if (!count || !is_in_c_order(array))
        data = arena_allocate(scratch, count * (size_t)types[array->type].size);
    if (count && data != array->data)
        copy_elements(data, array->data, array, 0);
    lx_value *value = make_array(builder, graph_constant(builder->graph, array->type, shape, data));
    arena_free(scratch);
    value->kind = kind_for(array->flags, array->rank);
    value->storage->c_order = expr_bool(builder->pool, true);
    return value;
}

/* Annotations */

static char *next_name(lx_graph *builder, const char **at) {
    *at += strspn(*at, " \t");
    int length = 0;
    while (isalnum((unsigned char)(*at)[length]) || (*at)[length] == '_' || (*at)[length] & 0x80)
        length++;
    char *name = arena_format(&builder->arena, "%.*s", length, *at);
    *at += length + strspn(*at + length, " \t");
    return name;
}

static void read_annotated_type(const char *name, struct annotation *annotation) {
    static const char *const python_names[LX_TYPE_COUNT] = {
        [LX_BOOL] = "bool", [LX_I64] = "int", [LX_F64] = "float", [LX_C128] = "complex"};
    for (annotation->type = 0; annotation->type < LX_TYPE_COUNT; annotation->type++) {
        const char *python_name = python_names[annotation->type];
        annotation->flags = python_name && strcmp(name, python_name) == 0 ? LX_WEAK : LX_SCALAR;
        if (annotation->flags == LX_WEAK || strcmp(name, types[annotation->type].name) == 0)
            return;
    }
    fail(LX_TYPE_ERROR,
         "'%s' is not a type; there are bool, i8 to i64, u8 to u64, f16, bf16, f32, f64, c64, c128, "
         "int, float and complex",
         name);
}

static struct expr *annotated_size(lx_graph *builder, struct annotation *annotation, const char *name) {
    if (isdigit((unsigned char)*name)) {
        char *end;
        long long size = strtoll(name, &end, 10);
        return *end || size > MAX_ELEMENTS ? NULL : fixed(builder, size);
    }
    struct expr *known = *table_slot(&builder->size_names, name, strlen(name));
    for (int i = 0; i < annotation->new_names.count; i++)
        known = strcmp(annotation->new_names.items[i].name, name) == 0 ? annotation->new_names.items[i].symbol : known;
    if (known || !*name)
        return known;
    struct symbol place = {SYMBOL_SIZE, builder->parameters.count, annotation->shape.count, 1};
    struct expr *symbol = expr_symbol(builder->pool, place);
    if (strcmp(name, "_") != 0)
        PUSH(&builder->arena, annotation->new_names, {symbol, name});
    return symbol;
}

static struct annotation read_annotation(lx_graph *builder, const char *text) {
    struct annotation annotation = {.shape = {0, exprs_create(builder->pool, LX_MAX_RANK).items}};
    const char *at = text;
    read_annotated_type(next_name(builder, &at), &annotation);
    if (!*at)
        return annotation;
    annotation.flags = 0;
    bool valid = *at == '[';
    while (valid && *at != ']') {
        at++;
        const char *name = next_name(builder, &at);
        if (!*name && *at == ']')
            break;
        struct expr *size = annotated_size(builder, &annotation, name);
        require_rank(annotation.shape.count + 1);
        annotation.shape.items[annotation.shape.count++] = size;
        valid = size && (*at == ',' || *at == ']');
    }
    if (!valid || at[1 + strspn(at + 1, " \t")])
        fail(LX_SYNTAX_ERROR, "cannot read the annotation '%s'; each size is a name or a number, as in f32[N, 3]",
             text);
    return annotation;
}

/* A Python number may stand for a scalar, or for a number of a wider kind. */
static void require_example_fits(lx_graph *builder, const char *name, const struct annotation *annotation) {
    const lx_array *example = &builder->examples.items[builder->parameters.count];
    bool converts = example->flags & LX_WEAK && annotation->flags &&
                    (types[example->type].class <= types[annotation->type].class ||
                     (is_integer(example->type) && is_integer(annotation->type)));
    if (example->type != annotation->type && !converts)
        fail(LX_TYPE_ERROR, WRONG_TYPE("%s"), name, types[example->type].numpy_name,
             types[annotation->type].numpy_name);
    if (example->rank != annotation->shape.count)
        fail(LX_VALUE_ERROR, WRONG_RANK("%d"), name, example->rank, annotation->shape.count);
    for (int axis = 0; axis < example->rank && !builder->lacks_examples; axis++) {
        long long wanted = expr_evaluate(annotation->shape.items[axis], builder->examples.items);
        if (wanted != example->shape[axis])
            fail(LX_VALUE_ERROR, WRONG_SIZE("%lld"), name, (long long)example->shape[axis], axis, wanted);
    }
}

/* Parameters */

static void keep_example(lx_graph *builder, const lx_array *example) {
    lx_array kept = {0};
    if (example) {
        require_descriptor(example);
        kept = (lx_array){example->data, example->type, example->rank, example->device,
                          .flags = example->flags & ~LX_VIEW};
        memcpy(kept.shape, example->shape, sizeof *kept.shape * (size_t)kept.rank);
        memcpy(kept.strides, example->strides, sizeof *kept.strides * (size_t)kept.rank);
        if (!kept.rank && kept.flags & (LX_WEAK | LX_SCALAR) && kept.device == LX_CPU && kept.data)
            kept.data = arena_copy(&builder->arena, kept.data, (size_t)types[kept.type].size);
    }
    if (builder->examples.count == builder->parameters.count)
        PUSH(&builder->arena, builder->examples, kept);
    builder->examples.items[builder->parameters.count] = kept;
    pool_fix_examples(builder->pool, builder->examples.items);
}

static lx_value *parameter_value(lx_graph *builder, struct node *node) {
    lx_value *value = make_array(builder, node);
    value->kind = kind_for(node->flags, rank_of(value));
    value->storage->c_order = expr_bool(builder->pool, true);
    PUSH(&builder->arena, builder->parameters, value->storage);
    if (value->kind == LX_KIND_ARRAY) {
        value->storage->parameter = node->number;
        value->storage->reloaded = 0;
        value->layout.strides = parameter_strides(builder->graph, node);
    }
    if (value->kind != LX_KIND_NUMBER || (node->type != LX_I64 && node->type != LX_BOOL))
        return value;
    struct expr *bits = expr_symbol(builder->pool, (struct symbol){.kind = SYMBOL_INT, .number = node->number});
    return make_number(builder, node->type == LX_I64 ? bits : expr_not(equals(bits, 0)));
}

lx_value *add_parameter(lx_graph *builder, const char *name, const char *annotation_text, const lx_array *example) {
    if (!name || !*name || (!annotation_text && !example))
        fail(LX_VALUE_ERROR, "a parameter needs a name, and an annotation or an example");
    void **taken = table_slot(&builder->size_names, name, strlen(name) + 1);
    if (*taken)
        fail(LX_VALUE_ERROR, "there is already a parameter named '%s'", name);
    keep_example(builder, example);
    struct annotation annotation = annotation_text
                                       ? read_annotation(builder, annotation_text)
                                       : (struct annotation){.shape = exprs_create(builder->pool, example->rank)};
    if (example && annotation_text)
        require_example_fits(builder, name, &annotation);
    builder->lacks_examples |= !example;
    for (int i = 0; i < annotation.new_names.count; i++) {
        struct size_name size = annotation.new_names.items[i];
        *table_slot(&builder->size_names, size.name, strlen(size.name)) = size.symbol;
        PUSH(&builder->arena, builder->graph->size_names, size);
    }
    unsigned flags = !example ? annotation.flags : example->rank ? 0 : example->flags & (LX_WEAK | LX_SCALAR);
    *taken = graph_parameter(builder->graph, name, example ? example->type : annotation.type, annotation.shape, flags);
    lx_value *value = parameter_value(builder, *taken);
    bool becomes_scalar = value->kind == LX_KIND_NUMBER && annotation.flags == LX_SCALAR;
    return becomes_scalar ? scalar_if_rank_zero(as_type(value, annotation.type)) : value;
}
