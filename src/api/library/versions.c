/* The versions that let a library serve every call: for each level of processor, special ones for contiguous arguments
 * and general ones for each way that the graph's choices can fall; and then those for overlapping arguments. While the
 * library is small, it gets versions for other kinds of size too. */
#include "api/library/contents.h"
#include "api/library/variants.h"
#include "ir/rebuild.h"

#include <string.h>

enum { MOST_CHOICES = 6 };

static const char *const x86_levels[] = {
    [LEVEL_BASELINE] = "x86-64", [LEVEL_AVX2] = "x86-64-v3", [LEVEL_AVX512] = "x86-64-v4"};

/* What a version is for. */
struct order {
    enum version_kind kind;
    enum reach reach;
    const lx_array *examples;
    int place;
    const struct variant *variant; /* or NULL */
};

struct compiler {
    struct contents *contents;
    struct exported *exported;
    enum processor_level level;
    struct order order;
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

static struct target target_of(const struct compiler *compiler) {
    const struct contents *contents = compiler->contents;
    if (contents->least_level == contents->best_level)
        return contents->target;
    return (struct target){contents->target.triple, x86_levels[compiler->level]};
}

static const struct program *lower_version(struct compiler *compiler, const struct variant *guarded) {
    const lx_function *function = compiler->exported->function;
    struct order order = compiler->order;
    struct plan plan = function_plan(function, order.kind, order.examples, target_of(compiler));
    plan.reach = order.reach;
    plan.cautious = order.place != PLACE_EXAMPLES;
    plan.device = compiler->contents->options->device;
    struct graph *graph = without_folders(function_graph(function, &compiler->scratch));
    if (guarded)
        guard_variant(function, guarded, graph);
    graph = optimize(graph, &plan);
    if (order.kind != VERSION_SPECIAL) {
        struct forcing forcing = {.outcomes = compiler->outcomes};
        graph = graph_rebuild(&(struct rebuild){graph, .rule = force_choice, .closure = &forcing});
        compiler->conditions = forcing.conditions.count;
    }
    return lower(graph, &plan);
}

/* Whether the function lacks this program for sizes up to `longest`. If so, it is taken to have it from now on. */
static bool is_new(struct compiler *compiler, const struct program *program, intptr_t longest) {
    struct text text = {.arena = &compiler->scratch};
    struct fingerprint key = {.low = compiler->level};
    program_print(program, &text);
    fingerprint_add(&key, text.chars, text.length);
    void **seen = table_slot(&compiler->exported->programs, &key, sizeof key);
    if ((intptr_t)*seen >= longest)
        return false;
    *seen = (void *)longest;
    return true;
}

/* Of two in one place, the later serves fewer calls, or others; so it goes first. */
static void insert_version(struct arena *arena, struct exported *exported, struct compiled_version version) {
    PUSH(arena, exported->versions, version);
    for (struct compiled_version *at = &exported->versions.items[exported->versions.count - 1];
         at > exported->versions.items; at--) {
        if (at[-1].level != version.level ? at[-1].level > version.level : at[-1].place < version.place)
            return;
        at[0] = at[-1];
        at[-1] = version;
    }
}

/* All versions share one copy of each large constant. */
static void add_constants(struct contents *contents, const struct program *program) {
    contents->blobs.arena = contents->arena;
    for (int i = 0; i < program->buffers.count; i++) {
        const struct blob *blob = program->buffers.items[i]->linked;
        void **added = blob ? table_slot(&contents->blobs, &blob->name, sizeof blob->name) : NULL;
        if (!added || *added)
            continue;
        struct text object = {.arena = contents->arena};
        generate_blob(blob, contents->baseline, &object);
        struct member member = {.bytes = *added = object.chars, .length = object.length};
        PUSH(contents->arena, member.symbols, arena_format(contents->arena, "%s", blob->name.chars));
        PUSH(contents->arena, contents->members, member);
    }
}

static void compile_version(void *closure) {
    struct compiler *compiler = closure;
    struct contents *contents = compiler->contents;
    struct exported *exported = compiler->exported;
    const struct variant *variant = compiler->order.variant;
    /* A bound on a size would make a program differ even from one that does the same. */
    bool has_bound = variant && variant->longest && !is_exact(variant);
    const struct program *program = lower_version(compiler, has_bound ? NULL : variant);
    if (!is_new(compiler, program, has_bound ? variant->longest : INTPTR_MAX))
        return;
    if (has_bound)
        program = lower_version(compiler, variant);
    const char *symbol = arena_format(contents->arena, "%s.%d", exported->symbol, exported->versions.count);
    struct text object = {.arena = &compiler->scratch};
    generate_object(program, target_of(compiler), symbol, &object);
    contents->room -= (ptrdiff_t)object.length;
    if (variant && contents->room < 0)
        return;
    struct member member = {.bytes = arena_copy(contents->arena, object.chars, object.length), .length = object.length};
    PUSH(contents->arena, member.symbols, symbol);
    PUSH(contents->arena, contents->members, member);
    add_constants(contents, program);
    insert_version(contents->arena, exported,
                   (struct compiled_version){symbol, compiler->level, compiler->order.place});
}

/* Most versions that lazix refuses to compile are left out, and so calls that need them are refused. */
static void add_versions(struct compiler *compiler, struct order order) {
    compiler->order = order;
    compiler->conditions = 0;
    for (compiler->outcomes = 0; compiler->outcomes < 1U << compiler->conditions; compiler->outcomes++) {
        lx_status status = attempt(compile_version, compiler);
        arena_free(&compiler->scratch);
        if (status && (status != LX_UNSUPPORTED || (order.kind == VERSION_SPECIAL && !order.variant)))
            fail(status, "%s", thread_message());
    }
}

/* Where there are several levels, the baseline gets only what it needs: few processors that are still in use take it.
 */
static bool is_tuned(const struct contents *contents, enum processor_level level) {
    return level > contents->least_level || level == contents->best_level;
}

static void add_necessary(struct contents *contents, struct exported *exported) {
    const lx_function *function = exported->function;
    const lx_array *typical = typical_examples(function, contents->arena);
    struct compiler compiler = {.contents = contents, .exported = exported};
    for (int level = contents->best_level; level >= (int)contents->least_level; level--) {
        compiler.level = (enum processor_level)level;
        if (function->examples)
            add_versions(&compiler,
                         (struct order){VERSION_SPECIAL, REACH_NEAR, function->examples, .place = PLACE_EXAMPLES});
        if (is_tuned(contents, compiler.level))
            add_versions(&compiler, (struct order){VERSION_SPECIAL, REACH_LARGER, typical, .place = PLACE_TYPICAL});
        add_versions(&compiler, (struct order){VERSION_SPECIAL, REACH_ANY, typical, .place = PLACE_SMALL});
        if (level != LEVEL_AVX512 || level == (int)contents->least_level) /* odd strides leave wide vectors idle */
            add_versions(&compiler, (struct order){VERSION_GENERAL, REACH_ANY, typical, .place = PLACE_GENERAL});
    }
    if (strchr(function->signature.written, 'w'))
        add_versions(&compiler, (struct order){VERSION_OVERLAPPING, REACH_ANY, typical, .place = PLACE_OVERLAPPING});
}

static void add_variant(struct contents *contents, struct exported *exported, const struct variant *variant) {
    const lx_array *examples = sized_examples(exported->function, &variant->sizing, contents->arena);
    struct order order = {VERSION_SPECIAL, variant->longest || variant->sizing.is_cached ? REACH_NEAR : REACH_LARGER,
                          examples, variant->place, variant};
    for (enum processor_level level = contents->least_level; examples && level <= contents->best_level; level++)
        if (is_tuned(contents, level))
            add_versions(&(struct compiler){contents, exported, .level = level}, order);
}

void compile_versions(struct contents *contents) {
    struct variants *variants = NEW(contents->arena, struct variants, contents->functions.count);
    int most = 0;
    for (int i = 0; i < contents->functions.count; i++) {
        add_necessary(contents, &contents->functions.items[i]);
        variants[i] = list_variants(contents->functions.items[i].function, contents->arena);
        most = variants[i].count > most ? variants[i].count : most;
    }
    for (int round = 0; round < most && contents->options->device == LX_CPU; round++)
        for (int i = 0; i < contents->functions.count; i++)
            if (round < variants[i].count && contents->room > 0)
                add_variant(contents, &contents->functions.items[i], &variants[i].items[round]);
}
