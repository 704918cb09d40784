/* The text form of the loop IR. It is for reading, and is not parsed back. */
#include "ir/loops.h"
#include "ir/print.h"

#include <stdarg.h>

struct listing {
    struct printer *printer;
    struct text *text;
};

/* Like printf, where %e is an expression, %l a list of them, %b a buffer, %d an int and %s a string. */
static void put(const struct listing *listing, const char *format, ...) {
    va_list values;
    va_start(values, format);
    for (const char *at = format; *at; at++) {
        char kind = *at == '%' ? *++at : 0;
        if (kind == 'e') {
            expr_print(listing->printer, listing->text, NULL, va_arg(values, struct expr *));
        } else if (kind == 'l') {
            struct exprs list = va_arg(values, struct exprs);
            for (int i = 0; i < list.count; i++)
                put(listing, i ? ", %e" : "%e", list.items[i]);
        } else if (kind == 'b') {
            text_print(listing->text, "buffer[%d]", va_arg(values, struct buffer *)->id);
        } else if (kind == 'd') {
            text_print(listing->text, "%d", va_arg(values, int));
        } else if (kind == 's') {
            for (const char *from = va_arg(values, const char *); *from; from++)
                text_print(listing->text, "%c", *from == '\n' ? ' ' : *from);
        } else {
            text_print(listing->text, "%c", *at);
        }
    }
    va_end(values);
}

static void print_stores(const struct listing *listing, const struct statement *statement, int depth) {
    for (int i = 0; i < statement->stores.count; i++) {
        const struct store *store = &statement->stores.items[i];
        if (i)
            text_print(listing->text, ",\n%*s", 4 * depth, "");
        put(listing, "store[%d](%e) = %e", store->buffer->id, store->offset, store->value);
    }
    if (statement->value)
        put(listing, " where %e", statement->value);
}

static void print_head(const struct listing *listing, const struct statement *it, int depth) {
    switch (it->kind) {
    case STATEMENT_LET:
        return it->kernel ? put(listing, "let %e = kernel %d", it->name, it->kernel->id)
                          : put(listing, "let %e = %e", it->name, it->value);
    case STATEMENT_IF: return put(listing, "if %e:", it->value);
    case STATEMENT_LOOP:
        return put(listing, it->lanes > 1 ? "for %e from %e to %e, %d lanes:" : "for %e from %e to %e:", it->name,
                   it->begin, it->end, it->lanes);
    case STATEMENT_BITS:
        put(listing, "for %e from %e, %e from %e in the bits of %e", it->name, it->begin, it->companion, it->end,
            it->value);
        return put(listing, it->lanes > 1 ? ", compressing %d lanes:" : ":", it->lanes);
    case STATEMENT_EVALUATE: return put(listing, "check %e", it->value);
    case STATEMENT_STORE: return print_stores(listing, it, depth);

    case STATEMENT_ATOMIC:
        put(listing, "let %e = atomic %s, ", it->name, ops[it->number].name);
        return print_stores(listing, it, depth);
    case STATEMENT_WARP:
        if (it->number == WARP_READ)
            return put(listing, "let %e = %e of lane %e of %d", it->name, it->value, it->begin, it->lanes);
        return put(listing, "let %e = %s %e", it->name, it->number == WARP_BALLOT ? "ballot" : "match", it->value);
    case STATEMENT_BARRIER: return put(listing, "barrier of %d threads", it->lanes);
    case STATEMENT_UNTIL: return put(listing, "for %e from 0 until %e:", it->name, it->value);
    case STATEMENT_REPLY: return put(listing, "return %e", it->value);
    case STATEMENT_CLEAR: return put(listing, "clear %e bytes of %b", it->value, it->buffer);
    case STATEMENT_ALLOCATE:
        return put(listing, "allocate %b : %s[%l]", it->buffer, types[it->buffer->type].name, it->buffer->shape);
    case STATEMENT_RELEASE: return put(listing, "release %b", it->buffer);
    case STATEMENT_LAUNCH:
        return put(listing,
                   it->body.count ? "launch kernel %d if %e, else or on a bad index:" : "launch kernel %d if %e",
                   it->kernel->id, it->value);
    case STATEMENT_FAIL: return put(listing, it->text ? "fail \"%s\" %l" : "try another version", it->text, it->values);
    case STATEMENT_VALIDATE: return put(listing, "validate the arguments");
    case STATEMENT_SEPARATE: return put(listing, "try another version if a written argument overlaps another");
    case STATEMENT_SORT: return put(listing, "sort %b into %b: %l", it->source, it->buffer, it->values);
    case STATEMENT_GIVE:
        return put(listing, "give result %d: %b + %e, [%l]", it->number, it->buffer, it->value, it->values);
    }
}

static void print_block(const struct listing *listing, struct block block, int depth) {
    for (int i = 0; i < block.count; i++) {
        text_print(listing->text, "%*s", 4 * depth, "");
        print_head(listing, block.items[i], depth);
        put(listing, "\n");
        print_block(listing, block.items[i]->body, depth + 1);
    }
}

void program_print(const struct program *program, struct text *text) {
    struct text landmarks = {.arena = text->arena};
    struct printer printer = printer_create(text->arena, program->graph, &landmarks);
    struct listing listing = {&printer, text};
    for (int i = 0; i < program->buffers.count; i++) {
        const struct buffer *buffer = program->buffers.items[i];
        if (buffer->kind != BUFFER_ALLOCATED)
            put(&listing, "%s %b : %s[%l], strides [%l]\n",
                buffer->kind == BUFFER_ARGUMENT ? "argument"
                : buffer->kind == BUFFER_SHARED ? "shared"
                : buffer->kind == BUFFER_STAGE  ? "stage"
                                                : "constant",
                buffer, types[buffer->type].name, buffer->shape, buffer->strides);
    }
    for (int i = 0; i < program->kernels.count; i++) {
        const struct kernel *kernel = program->kernels.items[i];
        put(&listing, "kernel %d: # %s\n", kernel->id, kernel->purpose);
        for (int k = 0; k < kernel->aligned.count; k++)
            put(&listing, "    # aligned to %d: %e\n", kernel->aligned.items[k].bytes, kernel->aligned.items[k].load);
        if (kernel->spread == SPREAD_GRID)
            put(&listing, "    # block %e of %e, thread %e of %d\n", kernel->first, kernel->units, kernel->thread,
                kernel->threads);
        else if (kernel->spread != SPREAD_NONE)
            put(&listing, "    # units %e to %e of %e\n", kernel->first, kernel->last, kernel->units);
        print_block(&listing, kernel->body, 1);
    }
    put(&listing, "entry:\n");
    print_block(&listing, program->body, 1);
    if (landmarks.length)
        text_print(text, "where:\n%s", landmarks.chars);
}
