/* Puts a library together. */
#include "api/gate.h"
#include "api/library/contents.h"
#include "base/embedded.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_LIBRARY = 460 * 1000 }; /* with its tables and index, under 500 kB */

#ifdef __aarch64__
#define OWN_ARCHITECTURE "aarch64"
#else
#define OWN_ARCHITECTURE "x86_64"
#endif

static const struct architecture {
    const char *name, *baseline;
    const struct embedded *runtime;
    bool has_levels;
} architectures[] = {
    {"x86_64", "x86-64", &runtime_x86_64, true},
    {"aarch64", "generic", &runtime_aarch64, false},
};

struct writing {
    int count;
    lx_function *const *functions;
    const lx_library_options *options;
    struct arena arena;
};

static const struct architecture *find_architecture(const char *name) {
    for (const struct architecture *row = architectures; row < architectures + COUNT(architectures); row++) {
        if (strcmp(row->name, name) != 0)
            continue;
        if (!row->runtime->length)
            fail(LX_UNSUPPORTED,
                 "this build of lazix has no runtime for %s: install %s-linux-gnu-gcc and build it again", name, name);
        return row;
    }
    fail(LX_VALUE_ERROR, "unknown architecture '%s': the choices are x86_64 and aarch64", name);
}

static void choose_target(struct contents *contents, const struct architecture *architecture) {
    const char *cpu = contents->options->cpu;
    bool native = cpu && !strcmp(cpu, "native");
    if (native && strcmp(architecture->name, OWN_ARCHITECTURE) != 0)
        fail(LX_VALUE_ERROR, "the processor 'native' is not an %s", architecture->name);
    if ((unsigned)contents->options->device > LX_CUDA)
        fail(LX_VALUE_ERROR, "unknown device %d", contents->options->device);
    const char *triple = arena_format(contents->arena, "%s-unknown-linux-gnu", architecture->name);
    contents->baseline = (struct target){triple, architecture->baseline};
    contents->target = native ? (struct target){0} : cpu ? (struct target){triple, cpu} : contents->baseline;
    if (!architecture->has_levels)
        return;
    int width = target_vector_bytes(contents->target);
    contents->least_level = width == 64 ? LEVEL_AVX512 : width == 32 ? LEVEL_AVX2 : LEVEL_BASELINE;
    contents->best_level = !cpu && contents->options->device == LX_CPU ? LEVEL_AVX512 : contents->least_level;
}

static void add_functions(struct contents *contents, const struct writing *writing) {
    struct table taken = {.arena = contents->arena};
    c_identifier(&taken, arena_format(contents->arena, "%s_array", contents->prefix));
    for (int i = 0; i < SERVICE_COUNT; i++)
        c_identifier(&taken, arena_format(contents->arena, "%s_%s", contents->prefix, library_services[i].name));
    for (int i = 0; i < writing->count; i++) {
        const lx_function *function = writing->functions[i];
        struct exported exported = {
            .function = function,
            .symbol = c_identifier(&taken, arena_format(contents->arena, "%s_%s", contents->prefix, function->name)),
            .comment = writing->options->comments ? writing->options->comments[i] : NULL,
            .programs = {.arena = contents->arena}};
        PUSH(contents->arena, contents->functions, exported);
    }
}

static void add_runtime(struct contents *contents, const struct embedded *runtime) {
    struct member member = {.bytes = runtime->bytes, .length = runtime->length};
    for (int i = 0; i <= SERVICE_COUNT; i++) {
        const char *name = i < SERVICE_COUNT ? library_services[i].name : "call";
        PUSH(contents->arena, member.symbols, arena_format(contents->arena, "lazix_abi%d_%s", ABI_VERSION, name));
    }
    PUSH(contents->arena, contents->members, member);
}

static const char *linker_for(const struct architecture *architecture, struct arena *arena) {
    const char *chosen = secure_getenv("LAZIX_LINKER");
    if (chosen && *chosen)
        return chosen;
    return !strcmp(architecture->name, OWN_ARCHITECTURE) ? "cc"
                                                         : arena_format(arena, "%s-linux-gnu-gcc", architecture->name);
}

static void write_library(void *closure) {
    struct writing *writing = closure;
    const lx_library_options *options = writing->options;
    if (!options->directory || !options->stem || !*options->stem || strchr(options->stem, '/'))
        fail(LX_VALUE_ERROR, "a library needs a directory, and a stem with no '/' in it");
    if (writing->count < 1)
        fail(LX_VALUE_ERROR, "a library needs at least one function");
    const struct architecture *architecture =
        find_architecture(options->architecture ? options->architecture : OWN_ARCHITECTURE);
    struct contents contents = {.arena = &writing->arena, .options = options};
    /* With the underscore that follows it, a stem such as "new" is no keyword. */
    const char *start =
        c_identifier(&(struct table){.arena = contents.arena}, arena_format(contents.arena, "%s_", options->stem));
    contents.prefix = arena_format(contents.arena, "%.*s", (int)strlen(start) - 1, start);
    choose_target(&contents, architecture);
    add_functions(&contents, writing);
    contents.room = SMALL_LIBRARY - (ptrdiff_t)architecture->runtime->length;
    compile_versions(&contents);
    compile_glue(&contents);
    add_runtime(&contents, architecture->runtime);
    bool linked = write_files(&contents, linker_for(architecture, contents.arena));
    if (options->linked)
        *options->linked = linked;
    else if (!linked)
        fail(LX_IO_ERROR, "%s", thread_message());
}

lx_status lx_write_library(lx_context *context, int count, lx_function *const *functions,
                           const lx_library_options *options) {
    (void)context;
    struct writing writing = {count, functions, .options = options};
    lx_status status = attempt_compiling(NULL, write_library, &writing);
    arena_free(&writing.arena);
    return status;
}
