#include "frontend/ragged/signature.h"

#include "frontend/checks.h"
#include "frontend/parameters.h"
#include "frontend/ragged/create.h"
#include "frontend/views.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct annotation {
    const char *text, *type;
    LIST(const char *) sizes;
    int axes; /* of a component, up to the last that is ragged */
};

static bool is_ragged(const char *size) {
    return strcmp(size, "ragged") == 0;
}

static struct annotation read_annotation(lx_graph *builder, const char *text) {
    static const char separators[] = "[], \t";
    char *left;
    struct annotation annotation = {text,
                                    .type = strtok_r(arena_format(&builder->arena, "%s", text), separators, &left)};
    for (char *size; annotation.type && (size = strtok_r(NULL, separators, &left));) {
        if (is_ragged(size) && !annotation.sizes.count)
            fail(LX_SYNTAX_ERROR, "in '%s', the first axis is the batch and cannot be ragged", text);
        annotation.axes = is_ragged(size) ? annotation.sizes.count : annotation.axes;
        require_rank(annotation.sizes.count + 1);
        PUSH(&builder->arena, annotation.sizes, size);
    }
    return annotation;
}

static const char *values_annotation(lx_graph *builder, const struct annotation *annotation) {
    struct text text = {.arena = &builder->arena};
    text_print(&text, "%s[_", annotation->type);
    for (int i = annotation->axes + 1; i < annotation->sizes.count; i++)
        text_print(&text, ", %s", annotation->sizes.items[i]);
    text_print(&text, "]");
    return text.chars;
}

/* The size that a number or an earlier parameter gives, or NULL. */
static struct expr *known_size(lx_graph *builder, const struct annotation *annotation, const char *size) {
    if (!isdigit((unsigned char)*size))
        return *table_slot(&builder->size_names, size, strlen(size));
    char *end;
    long long number = strtoll(size, &end, 10);
    if (*end || number > MAX_ELEMENTS)
        fail(LX_SYNTAX_ERROR, "cannot read the annotation '%s'; each size is a name or a number", annotation->text);
    return fixed(builder, number);
}

static void match_batch(lx_graph *builder, const struct annotation *annotation, const char *name, struct expr *count) {
    const char *batch = annotation->sizes.items[0];
    struct expr *wanted = known_size(builder, annotation, batch);
    if (wanted)
        require_that(builder, expr_equal(count, wanted), LX_VALUE_ERROR,
                     "argument '%s' must have %e components, but has %e", name, wanted, count);
    else if (strcmp(batch, "_") != 0)
        *table_slot(&builder->size_names, batch, strlen(batch)) = count;
}

static void match_sizes(lx_graph *builder, const struct annotation *annotation, const char *name, struct expr *count,
                        struct exprs sizes) {
    for (int axis = 0; axis < sizes.count; axis++) {
        const char *size = annotation->sizes.items[axis + 1];
        if (is_ragged(size))
            continue;
        struct expr *wanted = known_size(builder, annotation, size);
        if (!wanted)
            fail(LX_SYNTAX_ERROR, "in '%s', a size before a ragged one must be a number, or come from another array",
                 annotation->text);
        struct verdict same = judge(each_component(builder, count), expr_equal(sizes.items[axis], wanted));
        require_that(builder, same.holds, LX_VALUE_ERROR,
                     "component %e of argument '%s' must have size %e along axis %d", same.component, name, wanted,
                     axis + 1);
        sizes.items[axis] = wanted;
    }
}

static lx_value *add_part(lx_graph *builder, const char *name, const char *annotation, const lx_array *example) {
    lx_array part = example ? *example : (lx_array){0};
    part.flags &= ~(uint32_t)LX_RAGGED;
    return add_parameter(builder, name, annotation, example ? &part : NULL);
}

lx_value *add_ragged_parameter(lx_graph *builder, const char *name, const char *text, const lx_array *example) {
    struct annotation annotation = text ? read_annotation(builder, text) : (struct annotation){0};
    bool given = example && example->flags & LX_RAGGED;
    if (!name || (!annotation.axes && !given))
        return NULL;
    bool shaped = example ? given && example[1].flags & LX_RAGGED : annotation.axes > 1;
    if (text && example && (given != (annotation.axes > 0) || shaped != (annotation.axes > 1)))
        fail(LX_TYPE_ERROR, "argument '%s' must be %s", name,
             !annotation.axes      ? "dense, but is ragged"
             : annotation.axes > 1 ? "ragged, with values, offsets and shapes"
                                   : "ragged along the first axis of its components, with values and offsets");
    struct arena *arena = &builder->arena;
    lx_value *values = add_part(builder, name, text ? values_annotation(builder, &annotation) : NULL, example);
    lx_value *offsets = add_part(builder, arena_format(arena, "%s.offsets", name), example ? NULL : "i64[_]",
                                 example ? example + 1 : NULL);
    struct expr *count = components_in(offsets);
    if (text)
        match_batch(builder, &annotation, name, count);
    if (!shaped)
        return make_ragged(from_offsets(values, offsets, NULL));
    lx_value *shapes =
        add_part(builder, arena_format(arena, "%s.shapes", name),
                 text ? arena_format(arena, "i64[_, %d]", annotation.axes) : NULL, example ? example + 2 : NULL);
    struct exprs sizes = size_columns(shapes, count);
    if (text)
        match_sizes(builder, &annotation, name, count, sizes);
    return make_ragged(from_offsets(values, offsets, &sizes));
}

void add_ragged_result(lx_value *value) {
    lx_graph *builder = value->builder;
    struct ragged ragged = value->ragged->total ? *value->ragged : packed_copy(value->ragged);
    bool shaped = walked_axes(&ragged) != 1;
    lx_value *parts[] = {packed_values(&ragged), packed_offsets(&ragged), shaped ? packed_shapes(&ragged) : NULL};
    for (int i = 0; i < 2 + shaped; i++) {
        parts[i]->continues = i < 1 + shaped;
        PUSH(&builder->arena, builder->results, parts[i]);
    }
}
