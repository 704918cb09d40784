/* The versions that let a library serve every call: for each level of processor, special ones for contiguous arguments
 * and general ones for each way that the graph's choices can fall; and then those for overlapping arguments. */
#include "api/arguments.h"
#include "api/library/contents.h"
#include "ir/rebuild.h"

#include <string.h>

enum { MOST_CHOICES = 6 };

static const char *const x86_levels[] = {
    [LEVEL_BASELINE] = "x86-64", [LEVEL_AVX2] = "x86-64-v3", [LEVEL_AVX512] = "x86-64-v4"};

struct compiler {
    struct contents *contents;
    struct exported *exported;
    struct table seen; /* the fingerprints of programs */
    enum processor_level level;
    enum version_kind kind;
    enum reach reach;
    const lx_array *examples;
    unsigned outcomes; /* a bit for each distinct condition */
    int conditions;
    struct arena scratch;
};

struct forcing {
    unsigned outcomes;
    LIST(struct expr *) conditions;
};

static struct node *force_choice(struct rebuild *rebuild, const struct node *old, struct node model) {
    struct forcing *forcing = rebuild->closure;
    if (old->kind != NODE_CHOOSE || !is_known_on_entry(model.expr))
        return graph_adopt(rebuild->to, model);
    int number = 0;
    while (number < forcing->conditions.count && forcing->conditions.items[number] != model.expr)
        number++;
    if (number == MOST_CHOICES)
        fail(LX_VALUE_ERROR,
             "%s:%d: a library needs code for each way in which reshapes can turn out to be views or copies, and '%s' "
             "has more than %d where that matters; use reshape(copy=False), or copy() first",
             old->file ? old->file : "<graph>", old->line, rebuild->from->name, MOST_CHOICES);
    if (number == forcing->conditions.count)
        PUSH(rebuild->to->arena, forcing->conditions, model.expr);
    bool fails = forcing->outcomes >> number & 1;
    graph_guard(rebuild->to, fails ? expr_not(model.expr) : model.expr);
    return model.operands[fails];
}

/* Where the source lay is no part of a library. */
static struct graph *without_folders(struct graph *graph) {
    for (int i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        const char *slash = node->file ? strrchr(node->file, '/') : NULL;
        size_t folders = slash ? (size_t)(slash + 1 - node->file) : 0;
        if (folders && node->text && !strncmp(node->text, node->file, folders))
            node->text += folders;
        node->file = slash ? slash + 1 : node->file;
    }
    return graph;
}

static void compile_version(void *closure) {
    struct compiler *compiler = closure;
    struct contents *contents = compiler->contents;
    struct exported *exported = compiler->exported;
    struct target target = contents->target;
    target.cpu = contents->dispatches ? x86_levels[compiler->level] : target.cpu;
    struct plan plan = function_plan(exported->function, compiler->kind, compiler->examples, target);
    plan.reach = compiler->reach;
    plan.cautious = compiler->reach != REACH_NEAR;
    plan.device = contents->options->device;
    struct graph *graph = optimize(without_folders(function_graph(exported->function, &compiler->scratch)), &plan);
    if (compiler->kind != VERSION_SPECIAL) {
        struct forcing forcing = {.outcomes = compiler->outcomes};
        graph = graph_rebuild(&(struct rebuild){graph, .rule = force_choice, .closure = &forcing});
        compiler->conditions = forcing.conditions.count;
    }
    const struct program *program = lower(graph, &plan);

    struct text text = {.arena = &compiler->scratch};
    struct fingerprint key = {.low = compiler->level};
    program_print(program, &text);
    fingerprint_add(&key, text.chars, text.length);
    void **seen = table_slot(&compiler->seen, &key, sizeof key);
    if (*seen)
        return;
    *seen = compiler;

    const char *symbol = arena_format(contents->arena, "%s.%d", exported->symbol, exported->versions.count);
    struct text object = {.arena = &compiler->scratch};
    generate_object(program, target, symbol, &object);
    struct member member = {.bytes = arena_copy(contents->arena, object.chars, object.length), .length = object.length};
    PUSH(contents->arena, member.symbols, symbol);
    PUSH(contents->arena, contents->members, member);
    PUSH(contents->arena, exported->versions, (struct compiled_version){symbol, compiler->level});
}

/* A version that lazix refuses to compile is left out, and so calls that need it are refused. */
static void add_versions(struct compiler *compiler, enum version_kind kind, enum reach reach,
                         const lx_array *examples) {
    compiler->reach = reach;
    compiler->kind = kind;
    compiler->examples = examples;
    compiler->conditions = 0;
    for (compiler->outcomes = 0; compiler->outcomes < 1U << compiler->conditions; compiler->outcomes++) {
        lx_status status = attempt(compile_version, compiler);
        arena_free(&compiler->scratch);
        if (status && (status != LX_UNSUPPORTED || kind == VERSION_SPECIAL))
            fail(status, "%s", thread_message());
    }
}

void compile_versions(struct contents *contents, struct exported *exported) {
    const lx_function *function = exported->function;
    const lx_array *typical = typical_examples(function, contents->arena);
    struct compiler compiler = {contents, exported, .seen = {.arena = contents->arena}};
    for (int level = contents->dispatches ? LEVEL_AVX512 : LEVEL_BASELINE; level >= LEVEL_BASELINE; level--) {
        compiler.level = (enum processor_level)level;
        if (function->examples)
            add_versions(&compiler, VERSION_SPECIAL, REACH_NEAR, function->examples);
        add_versions(&compiler, VERSION_SPECIAL, REACH_LARGER, typical);
        add_versions(&compiler, VERSION_SPECIAL, REACH_ANY, typical);
        add_versions(&compiler, VERSION_GENERAL, REACH_ANY, typical);
    }
    if (strchr(function->signature.written, 'w'))
        add_versions(&compiler, VERSION_OVERLAPPING, REACH_ANY, typical);
}
