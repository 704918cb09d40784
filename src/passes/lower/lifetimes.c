/* When each temporary is given back. */
#include "passes/lower/lowering.h"

struct last_uses {
    struct pool *pool;
    int *places; /* for each buffer */
    int place;
};

static void note_buffer(const struct last_uses *uses, const struct buffer *buffer) {
    if (buffer)
        uses->places[buffer->id] = uses->place;
}

static void note_loads(const struct last_uses *uses, struct exprs list) {
    struct exprs loads = exprs_loads(uses->pool, list);
    for (int i = 0; i < loads.count; i++)
        uses->places[loads.items[i]->value] = uses->place;
}

static void note_statement(const struct last_uses *uses, struct statement *statement) {
    note_buffer(uses, statement->buffer);
    note_buffer(uses, statement->source);
    note_loads(uses, (struct exprs){statement->value != NULL, &statement->value});
    note_loads(uses, statement->values);
    for (int i = 0; i < statement->body.count; i++)
        note_statement(uses, statement->body.items[i]);
    if (!statement->kernel)
        return;
    const struct nest *nest = &statement->kernel->nest;
    note_loads(uses, nest_exprs(uses->pool, nest));
    for (int i = 0; i < nest->stores.count; i++)
        note_buffer(uses, nest->stores.items[i].buffer);
    for (int i = 0; i < nest->loops.count; i++) {
        note_buffer(uses, nest->loops.items[i].mask.words);
        note_buffer(uses, nest->loops.items[i].mask.ends);
        note_buffer(uses, nest->loops.items[i].ends);
    }
}

void release_buffers(struct lowering *lowering) {
    struct program *program = lowering->program;
    struct block old = program->body, *releases = NEW(lowering->arena, struct block, old.count);
    struct last_uses uses = {lowering->pool, NEW(lowering->arena, int, program->buffers.count), 0};
    for (; uses.place < old.count; uses.place++)
        note_statement(&uses, old.items[uses.place]);
    for (int id = 0; id < program->buffers.count; id++) {
        struct buffer *buffer = program->buffers.items[id];
        if (buffer->kind == BUFFER_ALLOCATED && !buffer->results && !is_local(buffer))
            block_add(lowering->pool, &releases[uses.places[id]],
                      (struct statement){STATEMENT_RELEASE, .buffer = buffer});
    }
    program->body = (struct block){0};
    for (int place = 0; place < old.count; place++) {
        PUSH(lowering->arena, program->body, old.items[place]);
        for (int i = 0; i < releases[place].count; i++)
            PUSH(lowering->arena, program->body, releases[place].items[i]);
    }
}
