#include "api/context.h"

#include "api/gate.h"
#include "codegen/codegen.h"

#include <stdlib.h>
#include <string.h>

const char *lx_version(void) {
    return LAZIX_VERSION;
}

static void check_target(void *target) {
    target_vector_bytes(*(struct target *)target);
}

static lx_status set_option(struct options *options, const char *option, const char *value) {
    if (!strcmp(option, "cpu")) {
        const char *cpu = strcmp(value, "native") != 0 ? value : "";
        if (*cpu && attempt(check_target, &(struct target){.cpu = cpu}))
            return LX_VALUE_ERROR;
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it takes the array for a null pointer */
        strncpy(options->cpu, cpu, CPU_NAME_SIZE - 1);
        return LX_OK;
    }
    const struct {
        const char *name, *unset, *set;
        bool *flag;
    } switches[] = {{"passes", "on", "off", &options->skip_passes},
                    {"device", "cpu", "cuda", &options->on_gpu},
                    {"atomics", "off", "on", &options->float_atomics}};
    for (int i = 0; i < COUNT(switches); i++) {
        if (strcmp(option, switches[i].name) != 0)
            continue;
        if (strcmp(value, switches[i].unset) != 0 && strcmp(value, switches[i].set) != 0)
            return report(LX_VALUE_ERROR, "the option '%s' is '%s' or '%s', not '%s'", option, switches[i].unset,
                          switches[i].set, value);
        *switches[i].flag = !strcmp(value, switches[i].set);
        return LX_OK;
    }
    return report(LX_VALUE_ERROR, "unknown option '%s': the options are 'cpu', 'passes', 'device' and 'atomics'",
                  option);
}

lx_context *lx_context_create(void) {
    lx_context *context = calloc(1, sizeof *context);
    if (!context) {
        report(LX_MEMORY_ERROR, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&context->lock, NULL);
    const char *cpu = getenv("LAZIX_CPU"), *passes = getenv("LAZIX_PASSES"), *atomics = getenv("LAZIX_ATOMICS");
    strncpy(context->options.cpu, cpu && strcmp(cpu, "native") != 0 ? cpu : "", CPU_NAME_SIZE - 1); /* checked on use */
    set_option(&context->options, "passes", passes ? passes : "on");
    set_option(&context->options, "atomics", atomics ? atomics : "off");
    return context;
}

void lx_context_destroy(lx_context *context) {
    if (!context)
        return;
    for (int i = 0; i < REMEMBERED_FUNCTIONS; i++)
        lx_function_destroy(context->remembered[i].function);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

lx_status lx_context_set(lx_context *context, const char *option, const char *value) {
    enter_compiler(&context->lock);
    lx_status status = set_option(&context->options, option, value);
    leave_compiler(&context->lock);
    return status;
}

struct options context_options(lx_context *context) {
    enter_compiler(&context->lock);
    struct options options = context->options;
    leave_compiler(&context->lock);
    return options;
}

const char *lx_message(lx_context *context) {
    (void)context;
    return thread_message();
}

void lx_free_text(char *text) {
    free(text);
}
