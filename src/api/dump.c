/* Runs the stages up to the one asked for, and prints it. */
#include "api/arguments.h"
#include "api/gate.h"
#include "api/typical.h"
#include "ir/print.h"
#include "runtime/call.h"

#include <string.h>

enum stage {
    STAGE_GRAPH,
    STAGE_DOT,
    STAGE_OPTIMIZED,
    STAGE_LOOPS,
    STAGE_EXPLAIN,
    STAGE_LLVM,
    STAGE_ASM,
    STAGE_PTX,
    STAGE_COUNT
};

static const char *const stage_names[STAGE_COUNT] = {"graph",   "dot",  "optimized", "loops",
                                                     "explain", "llvm", "asm",       "ptx"};

struct dump {
    const lx_function *function;
    const lx_array *arguments;
    const char *stage;
    bool after_each;
    struct arena arena;
    char *text;
};

static enum stage stage_named(const char *name) {
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        if (!strcmp(name, stage_names[stage]))
            return stage;
    fail(LX_VALUE_ERROR, "unknown stage '%s': the stages are graph, optimized, loops, llvm, asm, ptx, dot and explain",
         name);
}

static struct plan plan_for(struct dump *dump, struct target target) {
    const lx_function *function = dump->function;
    if (!dump->arguments)
        return function_plan(function, VERSION_SPECIAL, typical_examples(function, &dump->arena), target);
    struct invocation invocation;
    struct signature signature = {function->signature.written, function->signature.parameter_count, 0,
                                  function->signature.device};
    lx_status status = invocation_begin(&invocation, &signature, dump->arguments, NULL, NULL);
    if (status || (status = check_examples(function, dump->arguments)))
        fail(status, "%s", thread_message());
    struct plan plan = function_plan(function, invocation.overlapping ? VERSION_OVERLAPPING : VERSION_SPECIAL,
                                     dump->arguments, target);
    plan.device = invocation.device;
    return plan;
}

static void print_compiled(struct dump *dump, enum stage stage, struct graph *graph, struct text *text) {
    struct target target = function_target(dump->function);
    struct plan plan = plan_for(dump, target);
    plan.device = stage == STAGE_PTX ? LX_CUDA : plan.device;
    plan.trace = dump->after_each ? text : NULL;
    graph = optimize(graph, &plan);
    if (stage == STAGE_OPTIMIZED) {
        if (!text->length)
            graph_print(text, graph);
        return;
    }
    const struct program *program = lower(graph, &plan);
    if (stage == STAGE_EXPLAIN)
        program_explain(program, plan.examples, text);
    else if (stage == STAGE_LOOPS)
        program_print(program, text);
    else
        generate_code(program, target,
                      stage == STAGE_LLVM  ? CODE_LLVM
                      : stage == STAGE_PTX ? CODE_PTX
                                           : CODE_ASSEMBLY,
                      text);
}

static void print_stage(void *closure) {
    struct dump *dump = closure;
    enum stage stage = stage_named(dump->stage);
    struct graph *graph = function_graph(dump->function, &dump->arena);
    struct text text = {.arena = &dump->arena};
    if (stage == STAGE_GRAPH)
        graph_print(&text, graph);
    else if (stage == STAGE_DOT)
        graph_print_dot(&text, graph);
    else
        print_compiled(dump, stage, graph, &text);
    dump->text = strndup(text.length ? text.chars : "", text.length);
    if (!dump->text)
        fail(LX_MEMORY_ERROR, "out of memory");
}

lx_status lx_dump(lx_context *context, lx_function *function, const lx_array *arguments, const char *stage,
                  bool after_each, char **text) {
    (void)context;
    struct dump dump = {function, arguments, stage, .after_each = after_each};
    lx_status status = attempt_compiling(NULL, print_stage, &dump);
    arena_free(&dump.arena);
    *text = dump.text;
    return status;
}
