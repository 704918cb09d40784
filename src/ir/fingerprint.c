#include "ir/fingerprint.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { WORDS_AT_ONCE = 256 };

void fingerprint_add(struct fingerprint *fingerprint, const void *bytes, size_t length) {
    XXH128_hash_t both[] = {{fingerprint->low, fingerprint->high}, XXH3_128bits(bytes, length)};
    XXH128_hash_t chained = XXH3_128bits(both, sizeof both);
    *fingerprint = (struct fingerprint){chained.low64, chained.high64};
}

/* A graph as a run of words, in which each expression is spelled out once and then goes by its number. */
struct spelling {
    struct fingerprint *fingerprint;
    struct table numbers;
    int count;
    int64_t words[WORDS_AT_ONCE];
};

static void flush(struct spelling *spelling) {
    fingerprint_add(spelling->fingerprint, spelling->words, (size_t)spelling->count * sizeof *spelling->words);
    spelling->count = 0;
}

static void add_words(struct spelling *spelling, const int64_t *words, int count) {
    for (int i = 0; i < count; i++) {
        if (spelling->count == WORDS_AT_ONCE)
            flush(spelling);
        spelling->words[spelling->count++] = words[i];
    }
}

#define ADD(...) add_words(spelling, (int64_t[]){__VA_ARGS__}, COUNT(((int64_t[]){__VA_ARGS__})))

static void add_bytes(struct spelling *spelling, const void *bytes, size_t length) {
    XXH128_hash_t hash = XXH3_128bits(bytes, length);
    ADD((int64_t)hash.low64, (int64_t)hash.high64);
}

static void add_text(struct spelling *spelling, const char *text) {
    add_bytes(spelling, text ? text : "", text ? strlen(text) + 1 : 0);
}

static void add_exprs(struct spelling *spelling, struct exprs list) {
    ADD(list.count);
    for (int i = 0; i < list.count; i++) {
        struct expr *expr = list.items[i];
        void **number = table_at(&spelling->numbers, expr);
        ADD((intptr_t)*number);
        if (*number)
            continue;
        *number = (void *)spelling->numbers.count;
        if (expr->op == OP_SYMBOL)
            ADD(expr->op, expr->symbol.kind, expr->symbol.number, expr->symbol.axis, expr->symbol.divisor);
        else
            ADD(expr->op, expr->type, expr->value);
        add_exprs(spelling, (struct exprs){expr->count, expr->operands});
        if (expr->coefficients)
            add_words(spelling, expr->coefficients, expr->count);
    }
}

void fingerprint_add_graph(struct fingerprint *fingerprint, const struct graph *graph, struct arena *scratch) {
    struct spelling *spelling = NEW(scratch, struct spelling, 1);
    spelling->fingerprint = fingerprint;
    spelling->numbers.arena = scratch;
    ADD(graph->from_text);
    for (int i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        ADD(node->kind, node->type, node->op, node->number, node->flags, node->count);
        for (int at = 0; at < node->count; at++)
            ADD(node->operands[at]->id);
        add_exprs(spelling, node->shape);
        add_exprs(spelling, node->map);
        add_exprs(spelling, node->frame);
        add_exprs(spelling, (struct exprs){node->expr != NULL, &node->expr});
        add_text(spelling, node->text);
        if (node->blob)
            add_text(spelling, node->blob->name.chars);
        else if (node->kind == NODE_CONSTANT)
            add_bytes(spelling, node->data, constant_size(node));
    }
    flush(spelling);
}
