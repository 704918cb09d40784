/* A library's C functions and tables, written in LLVM's notation. They hold no logic: that is in runtime/library.c. */
#include "api/library/contents.h"
#include "runtime/library.h"

#include <string.h>

const struct service library_services[SERVICE_COUNT] = {
    {"message", "ptr", "",
     "/* Why the calling thread's last call failed. */\n"
     "const char *%s_message(void);\n"},
    {"release", "void", "ptr %owner",
     "/* Gives back a result's `owner`. NULL is allowed. */\n"
     "void %s_release(void *owner);\n"},
    {"release_pool", "i64", "",
     "/* Returns to the system the freed buffers that are kept for reuse, and says how many bytes they held. */\n"
     "size_t %s_release_pool(void);\n"},
    {"describe", "void", "ptr %array, ptr %data, i32 %type, i32 %rank, ptr %shape",
     "/* Describes C-contiguous memory. */\n"
     "void %s_describe(lx_array *array, void *data, lx_type type, int rank, const int64_t *shape);\n"},
};

struct glue {
    struct text text, constants;
    int constant_count;
    lx_device device;
    struct member member;
};

/* Each of these two returns a pointer to a new constant. */
static const char *constant(struct glue *glue, const char *type, int count, const char *items) {
    text_print(&glue->constants, "@.%d = private constant [%d x %s] %s\n", glue->constant_count, count, type, items);
    return arena_format(glue->text.arena, "ptr @.%d", glue->constant_count++);
}

static const char *bytes_constant(struct glue *glue, const char *bytes, size_t length) {
    struct text items = {.arena = glue->text.arena};
    text_print(&items, "c\"");
    for (size_t i = 0; i < length; i++)
        text_print(&items, "\\%02X", (unsigned char)bytes[i]);
    text_print(&items, "\\00\"");
    return constant(glue, "i8", (int)length + 1, items.chars);
}

static const char *string_constant(struct glue *glue, const char *string) {
    return bytes_constant(glue, string, strlen(string));
}

static const char *list_constant(struct glue *glue, const char *type, int count, struct text items) {
    return constant(glue, type, count, arena_format(items.arena, "[%s]", count ? items.chars : ""));
}

static void table_print(struct glue *glue, const struct exported *exported, struct text *table) {
    const lx_function *function = exported->function;
    struct text names = {.arena = table->arena}, versions = names;
    char *by_value = NEW(table->arena, char, function->signature.parameter_count);
    for (int i = 0; i < function->signature.parameter_count; i++) {
        const struct node *parameter = function->graph->parameters.items[i];
        by_value[i] = (char)(is_passed_by_value(parameter) ? parameter->type : LX_TYPE_COUNT);
        text_print(&names, "%s%s", i ? ", " : "", string_constant(glue, function->parameter_names[i]));
    }
    for (int i = 0; i < exported->versions.count; i++) {
        struct compiled_version version = exported->versions.items[i];
        text_print(&glue->text, "declare hidden i64 @%s(ptr)\n", version.symbol);
        text_print(&versions, "%s%%version {ptr @%s, i64 %d}", i ? ", " : "", version.symbol, version.level);
    }
    text_print(table, "%%function {%s, i32 %d, i32 %d, i64 %d", string_constant(glue, function->signature.written),
               function->signature.parameter_count, function->signature.result_count, glue->device);
    text_print(table, ", %s", string_constant(glue, function->name));
    text_print(table, ", %s", list_constant(glue, "ptr", function->signature.parameter_count, names));
    text_print(table, ", %s", bytes_constant(glue, by_value, (size_t)function->signature.parameter_count));
    text_print(table, ", i64 %d, %s}", exported->versions.count,
               list_constant(glue, "%version", exported->versions.count, versions));
}

static const char *passed_as(const lx_function *function, int item) {
    const struct node *parameter =
        item < function->signature.parameter_count ? function->graph->parameters.items[item] : NULL;
    if (!parameter || !is_passed_by_value(parameter))
        return "ptr";
    return parameter->type == LX_BOOL ? "i8" : is_float(parameter->type) ? "double" : "i64";
}

static void function_print(struct glue *glue, const struct exported *exported, int number) {
    const lx_function *function = exported->function;
    struct text *text = &glue->text;
    int count = function->signature.parameter_count + function->signature.result_count;
    PUSH(text->arena, glue->member.symbols, exported->symbol);
    text_print(text, "define i32 @%s(", exported->symbol);
    for (int i = 0; i < count; i++)
        text_print(text, "%s %%given%d, ", passed_as(function, i), i);
    text_print(text, "ptr %%host) nounwind uwtable {\n%%items = alloca ptr, i32 %d\n", count + 1);
    for (int i = 0; i < count; i++) {
        const char *type = passed_as(function, i);
        bool is_number = strcmp(type, "ptr") != 0;
        if (is_number)
            text_print(text, "%%number%d = alloca i64\nstore %s %%given%d, ptr %%number%d\n", i, type, i, i);
        text_print(text, "%%item%d = getelementptr ptr, ptr %%items, i32 %d\nstore ptr %%%s%d, ptr %%item%d\n", i, i,
                   is_number ? "number" : "given", i, i);
    }
    text_print(text,
               "%%function = getelementptr %%function, ptr @.functions, i32 %d\n"
               "%%status = call i32 @lazix_abi%d_call(ptr %%function, ptr %%items, ptr %%host)\n"
               "ret i32 %%status\n}\n",
               number, ABI_VERSION);
}

static void service_print(struct glue *glue, const char *prefix, const struct service *service) {
    struct text *text = &glue->text;
    const char *symbol = arena_format(text->arena, "%s_%s", prefix, service->name);
    const char *callee = arena_format(text->arena, "%s @lazix_abi%d_%s(%s)", service->returned, ABI_VERSION,
                                      service->name, service->parameters);
    PUSH(text->arena, glue->member.symbols, symbol);
    text_print(text, "declare hidden %s\ndefine %s @%s(%s) nounwind uwtable {\n", callee, service->returned, symbol,
               service->parameters);
    if (!strcmp(service->returned, "void"))
        text_print(text, "tail call %s\nret void\n}\n", callee);
    else
        text_print(text, "%%result = tail call %s\nret %s %%result\n}\n", callee, service->returned);
}

void compile_glue(struct contents *contents) {
    struct text empty = {.arena = contents->arena}, tables = empty, object = empty;
    struct glue glue = {.text = empty, .constants = empty, .device = contents->options->device};
    int count = contents->functions.count;
    text_print(&glue.text,
               "%%version = type {ptr, i64}\n"
               "%%function = type {ptr, i32, i32, i64, ptr, ptr, ptr, i64, ptr}\n"
               "declare hidden i32 @lazix_abi%d_call(ptr, ptr, ptr)\n",
               ABI_VERSION);
    for (int i = 0; i < count; i++) {
        text_print(&tables, "%s", i ? ", " : "");
        table_print(&glue, &contents->functions.items[i], &tables);
        function_print(&glue, &contents->functions.items[i], i);
    }
    for (int i = 0; i < SERVICE_COUNT; i++)
        service_print(&glue, contents->prefix, &library_services[i]);
    const char *notes = string_constant(&glue, contents->options->notes ? contents->options->notes : "");
    /* Weak, since every library defines it. */
    text_print(&glue.text,
               "%s@.functions = private constant [%d x %%function] [%s]\n"
               "@" LIBRARY_SYMBOL " = weak constant {i64, ptr, i64, ptr} {i64 %d, %s, i64 %d, ptr @.functions}\n",
               glue.constants.chars, count, tables.chars, ABI_VERSION, notes, count);
    assemble_object(glue.text.chars, contents->baseline, &object);
    glue.member.bytes = object.chars;
    glue.member.length = object.length;
    PUSH(contents->arena, contents->members, glue.member);
}
