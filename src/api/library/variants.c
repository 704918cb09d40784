#include "api/library/variants.h"

enum { MOST_ROWS = 4 };

/* The schedule changes at about these lengths. */
static const struct {
    int64_t example, longest;
} lengths[] = {{16, 31}, {128, 2048}, {32, 63}, {9, 15}, {3, 3}, {4, 4}, {2, 2}};

/* The sizes of the `axes` innermost axes of each parameter, but never of its first. */
static struct identities find_rows(const lx_function *function, int axes, struct arena *arena) {
    struct identities rows = {0};
    for (int depth = 1; depth <= axes; depth++)
        for (int i = 0; i < function->graph->parameters.count; i++) {
            struct exprs shape = function->graph->parameters.items[i]->shape;
            int64_t identity = depth < shape.count ? size_identity(function, shape.items[shape.count - depth]) : 0;
            if (identity && !has_identity(rows, identity) && rows.count < MOST_ROWS)
                PUSH(arena, rows, identity);
        }
    return rows;
}

struct variants list_variants(const lx_function *function, struct arena *arena) {
    struct variants variants = {0};
    struct identities inner = find_rows(function, LX_MAX_RANK, arena), innermost = find_rows(function, 1, arena);
    PUSH(arena, variants, (struct variant){{.is_odd = true}, .place = PLACE_ODD});
    PUSH(arena, variants, (struct variant){{.is_spaced = true}, .place = PLACE_SPACED});
    if (inner.count)
        PUSH(arena, variants, (struct variant){{.is_aligned = true}, .place = PLACE_ALIGNED});
    for (int kind = 0; kind < COUNT(lengths); kind++) {
        struct variant variant = {{inner, .short_length = lengths[kind].example},
                                  lengths[kind].longest,
                                  PLACE_SHORT + (int)lengths[kind].longest};
        variant.sizing.short_sizes.count = 1;
        for (int i = 0; i < inner.count; i++) {
            variant.sizing.short_sizes.items = &inner.items[i];
            PUSH(arena, variants, variant);
        }
        variant.sizing.short_sizes = innermost;
        if (innermost.count > 1)
            PUSH(arena, variants, variant);
    }
    /* Last, or it would stand in for short variants with the same code. Odd rows are tried after the typical ones,
     * since their code would take colliding rows too. */
    PUSH(arena, variants,
         (struct variant){{.is_cached = true, .is_odd = inner.count > 0},
                          .place = inner.count ? PLACE_ODD : PLACE_CACHED});
    return variants;
}

void guard_variant(const lx_function *function, const struct variant *variant, struct graph *graph) {
    struct expr *longest = expr_int(graph->pool, variant->longest);
    for (int i = 0; i < graph->parameters.count; i++)
        for (int axis = 0; axis < graph->parameters.items[i]->shape.count; axis++) {
            struct expr *size = graph->parameters.items[i]->shape.items[axis];
            if (has_identity(variant->sizing.short_sizes, size_identity(function, size)))
                graph_guard(graph, (is_exact(variant) ? expr_equal : expr_less_equal)(size, longest));
        }
}
