#include "ir/fingerprint.h"

#include "ir/print.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void fingerprint_add(struct fingerprint *fingerprint, const void *bytes, size_t length) {
    XXH128_hash_t both[] = {{fingerprint->low, fingerprint->high}, XXH3_128bits(bytes, length)};
    XXH128_hash_t chained = XXH3_128bits(both, sizeof both);
    *fingerprint = (struct fingerprint){chained.low64, chained.high64};
}

void fingerprint_add_graph(struct fingerprint *fingerprint, const struct graph *graph) {
    struct text text = {.arena = graph->arena};
    graph_print_header(&text, graph);
    for (int i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        if (node->kind != NODE_CONSTANT) {
            node_print(&text, graph, node);
            continue;
        }
        /* A large constant would take long to print. */
        size_t bytes = (size_t)types[node->type].size;
        text_print(&text, "%s", types[node->type].name);
        for (int axis = 0; axis < node->shape.count; axis++) {
            text_print(&text, " %lld", (long long)node->shape.items[axis]->value);
            bytes *= (size_t)node->shape.items[axis]->value;
        }
        fingerprint_add(fingerprint, node->data, bytes);
    }
    fingerprint_add(fingerprint, text.chars, text.length);
}
