#include "frontend/checks.h"

#include "frontend/concrete.h"
#include "frontend/elementwise.h"
#include "frontend/reduce.h"

#include <inttypes.h>
#include <stdarg.h>

enum timing { NOW, AT_RUN_TIME, AT_EACH_INDEX };

struct message {
    lx_graph *builder;
    enum timing timing;
    struct text text;
    LIST(struct expr *) values;
};

static void write_string(struct message *message, const char *string) {
    for (; *string; string++)
        text_print(&message->text, *string == '{' && message->timing != NOW ? "{%c" : "%c", *string);
}

static void write_expr(struct message *message, struct expr *expr) {
    lx_graph *builder = message->builder;
    if (is_constant(expr)) {
        text_print(&message->text, "%" PRId64, expr->value);
    } else if (message->timing != NOW) {
        text_print(&message->text, "{}");
        PUSH(&builder->arena, message->values, expr);
    } else if (can_settle(builder, expr)) {
        text_print(&message->text, "%" PRId64, expr_evaluate(expr, builder->examples.items));
    } else {
        text_print(&message->text, "?");
    }
}

static void write_shape(struct message *message, struct exprs shape) {
    write_string(message, "(");
    for (int axis = 0; axis < shape.count; axis++) {
        write_string(message, axis ? "," : "");
        write_expr(message, shape.items[axis]);
    }
    write_string(message, shape.count == 1 ? ",)" : ")");
}

static struct message compose(lx_graph *builder, enum timing timing, const char *format, va_list values) {
    struct message message = {.builder = builder, .timing = timing, .text = {.arena = &builder->arena}};
    for (; *format; format++) {
        if (*format != '%')
            write_string(&message, (char[]){*format, 0});
        else if (*++format == 's')
            write_string(&message, va_arg(values, const char *));
        else if (*format == 'd')
            text_print(&message.text, "%d", va_arg(values, int));
        else if (*format == 't')
            write_string(&message, types[va_arg(values, int)].numpy_name);
        else if (*format == 'S')
            write_shape(&message, va_arg(values, struct exprs));
        else if (timing == AT_EACH_INDEX)
            text_print(&message.text, "{}");
        else
            write_expr(&message, va_arg(values, struct expr *));
    }
    if (timing != NOW && builder->text) {
        write_string(&message, " (");
        write_string(&message, builder->text);
        write_string(&message, ")");
    }
    return message;
}

static void record(lx_graph *builder, struct node *check) {
    if (check)
        PUSH(&builder->arena, builder->step->checks, check);
}

void reject(lx_graph *builder, lx_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    struct message message = compose(builder, NOW, format, values);
    va_end(values);
    fail(status, "%s", message.text.chars);
}

void require_that(lx_graph *builder, struct expr *condition, lx_status status, const char *format, ...) {
    if (builder->expects_errors && can_settle(builder, condition))
        condition = expr_bool(builder->pool, settle_int(builder, condition));
    if (is_value(condition, true))
        return;
    va_list values;
    va_start(values, format);
    struct message message = compose(builder, is_constant(condition) ? NOW : AT_RUN_TIME, format, values);
    va_end(values);
    if (message.timing == NOW)
        fail(status, "%s", message.text.chars);
    struct exprs shown = {message.values.count, message.values.items};
    record(builder, graph_check(builder->graph, condition, status, message.text.chars, shown));
}

void require_indices(lx_graph *builder, struct node *index, struct expr *size, struct expr *when, const char *format,
                     ...) {
    va_list values;
    va_start(values, format);
    struct message message = compose(builder, AT_EACH_INDEX, format, values);
    va_end(values);
    record(builder, graph_check_index(builder->graph, index, size, when, message.text.chars));
}

void require_none(lx_value *faults, lx_status status, const char *message) {
    require_that(faults->builder, expr_not(truth_of(reduce_all(OP_OR, faults))), status, "%s", message);
}

void require_within(lx_value *array, struct expr *size, lx_status status, const char *message) {
    lx_value *beyond = apply_unary(OP_NOT, apply_size(OP_LESS, array, size));
    require_none(apply_binary(OP_OR, apply_int(OP_LESS, array, 0), beyond), status, message);
}

void require_rank(int rank) {
    if (rank > LX_MAX_RANK)
        fail(LX_UNSUPPORTED, "an array may have at most %d dimensions, and this one needs %d", LX_MAX_RANK, rank);
}
