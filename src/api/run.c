/* Finds the version that serves a call, and compiles one if there is none. */
#include "api/arguments.h"
#include "api/cache.h"
#include "api/gate.h"
#include "runtime/call.h"
#include "runtime/layout.h"
#include "runtime/library.h"

/* Small calls gain little from special versions, and must not use up those that large ones will need. */
static const int most_special[2] = {2, 3};
/* A function that keeps needing its general version earns one more for each so many calls of that. */
static const int earning_calls[2] = {1 << 16, 1 << 9};
enum { LARGE_BYTES = 256 << 10, MOST_EARNED = 5 };

static bool are_large(const lx_function *function, const lx_array *arguments) {
    for (int i = 0; i < function->signature.parameter_count; i++)
        if (array_bytes(&arguments[i]) >= LARGE_BYTES)
            return true;
    return false;
}

static inline enum mode mode_of(const struct invocation *invocation) {
    return !invocation->session ? ON_CPU : invocation->session->workspace ? ON_GPU_DEFERRED : ON_GPU;
}

static bool has_room_for_special(lx_function *function, const struct invocation *invocation) {
    bool large = are_large(function, invocation->call.arguments);
    enum mode mode = mode_of(invocation);
    int earned = function->general_calls[mode][large] / earning_calls[large];
    if (function->special_count[mode][large] < most_special[large] + earned)
        return true;
    if (earned < MOST_EARNED && mode != ON_GPU_DEFERRED) /* a deferred call must not start to compile */
        function->general_calls[mode][large]++;
    return false;
}

struct addition {
    lx_function *function;
    const lx_array *arguments;
    enum version_kind kind;
    enum mode mode;
    int versions_seen;
    struct arena arena;
    bool added;
};

static void add_version(void *closure) {
    struct addition *addition = closure;
    lx_function *function = addition->function;
    if (function->version_count != addition->versions_seen)
        return; /* another thread has added one, which may be the one */
    struct target target = function_target(function);
    struct plan plan = function_plan(function, addition->kind, addition->arguments, target);
    plan.device = addition->mode == ON_CPU ? LX_CPU : LX_CUDA;
    plan.deferred = addition->mode == ON_GPU_DEFERRED;
    bool large = are_large(function, addition->arguments);
    /* Sizes have varied, so the last special version is made to serve many. */
    plan.cautious = function->special_count[addition->mode][large] == most_special[large] - 1;
    struct text object = {.arena = &addition->arena};
    bool cached = cached_object(function->graph, &plan, target, &object);

    struct version *version = NEW(&function->arena, struct version, 1);
    version->code = load_code(&object, function->graph, &version->entry);
    if (!cached)
        note_compiler_warm();
    _Atomic(struct version *) *end = &function->versions[addition->mode][addition->kind];
    while (*end)
        end = &(*end)->next;
    *end = version;
    if (addition->kind == VERSION_SPECIAL)
        function->special_count[addition->mode][large]++;
    function->version_count++;
    addition->added = true;
}

static bool is_settled(const struct invocation *invocation, lx_status status) {
    return status != LX_MISMATCH || invocation->failed;
}

static inline lx_status try_versions(const lx_function *function, enum version_kind kind,
                                     struct invocation *invocation) {
    lx_status status = LX_MISMATCH;
    for (const struct version *version = function->versions[mode_of(invocation)][kind];
         version && !is_settled(invocation, status); version = version->next)
        status = invocation_run(invocation, version->entry);
    return status;
}

/* For a call that no special version took. */
__attribute__((noinline)) static lx_status run_or_compile(lx_function *function, struct invocation *invocation,
                                                          int versions_seen) {
    const lx_array *arguments = invocation->call.arguments;
    enum version_kind kind = VERSION_OVERLAPPING;
    for (bool added = false;;) {
        if (!added && !invocation->overlapping)
            kind = has_room_for_special(function, invocation) ? VERSION_SPECIAL : VERSION_GENERAL;
        lx_status status = kind == VERSION_SPECIAL ? LX_MISMATCH : try_versions(function, kind, invocation);
        if (is_settled(invocation, status) || (status = check_examples(function, arguments)))
            return status;
        if (added)
            return report(LX_INTERNAL_ERROR, "the code for '%s' refused the arguments it was made for", function->name);
        struct addition addition = {function, arguments, kind, mode_of(invocation), .versions_seen = versions_seen};
        status = attempt_compiling(&function->lock, add_version, &addition);
        arena_free(&addition.arena);
        added = addition.added;
        versions_seen = function->version_count;
        if (status || is_settled(invocation, status = try_versions(function, VERSION_SPECIAL, invocation)))
            return status;
    }
}

__attribute__((noinline)) static lx_status run_on_gpu(lx_function *function, struct invocation *invocation,
                                                      int versions_seen, size_t *measured) {
    struct session session = {.measures = measured};
    lx_status status = invocation_enter_gpu(invocation, &session);
    if (!status && !is_settled(invocation, status = try_versions(function, VERSION_SPECIAL, invocation)))
        status = run_or_compile(function, invocation, versions_seen);
    session_leave(&session);
    invocation->session = NULL;
    if (measured)
        *measured = session.most_used;
    return status;
}

lx_status lx_run(lx_context *context, lx_function *function, const lx_array *arguments, lx_array *results,
                 const lx_host *host) {
    (void)context;
    if (function->precompiled)
        return run_precompiled(function->precompiled, arguments, results, host);
    struct invocation invocation;
    int versions_seen = function->version_count;
    lx_status status = invocation_open(&invocation, &function->signature, arguments, results, host);
    if (status ||
        (invocation.device == LX_CPU &&
         is_settled(&invocation, status = try_versions(function, VERSION_SPECIAL, &invocation))) ||
        (status = invocation_check(&invocation)))
        return status;
    if (invocation.device != LX_CPU)
        return run_on_gpu(function, &invocation, versions_seen, NULL);
    return run_or_compile(function, &invocation, versions_seen);
}

lx_status lx_measure(lx_context *context, lx_function *function, const lx_array *arguments, lx_array *results,
                     size_t *workspace_bytes) {
    (void)context;
    if (function->precompiled)
        return report(LX_UNSUPPORTED, NO_WORKSPACE);
    const lx_host boundless = {.workspace = (void *)GRID_ALIGNMENT, .workspace_bytes = SIZE_MAX};
    struct invocation invocation;
    lx_status status = invocation_begin(&invocation, &function->signature, arguments, results, &boundless);
    if (!status && invocation.device == LX_CPU)
        return report(LX_VALUE_ERROR, "only a call on a GPU has a workspace, and no argument is on one");
    status = status ? status : run_on_gpu(function, &invocation, function->version_count, workspace_bytes);
    for (int i = 0; !status && i < function->signature.result_count; i++) {
        if (results[i].owner)
            results[i].data = NULL;
        lx_release(results[i].owner);
        results[i].owner = NULL;
    }
    return status;
}
